with uses as (
    select
        path,
        unnest(segments) as segment_hash
    from ingestion_records
)

select
    uses.path,
    raw_rejects.line,
    raw_rejects.reason
from raw_rejects
inner join uses using (segment_hash)
