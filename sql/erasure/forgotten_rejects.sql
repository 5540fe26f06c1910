-- A reason quotes the cell at fault, which in a row with shifted cells may be the account.
with subjects as (
    select
        segment_hash,
        file_row_number,
        unnest([
            account_subject(author_id),
            account_subject(author_name),
            account_subject(nullif(split_part(reason, ': ', 2), '')),
            post_subject(id)
        ]) as subject
    from raw_rows
)

select distinct
    segment_hash,
    file_row_number
from subjects
where keyed_hash(subject) in (select forgotten.mark from forgotten)
