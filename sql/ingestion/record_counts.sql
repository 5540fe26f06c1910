select
    record_id,
    count(*) filter (where outcome = 'post') as post_count,
    count(*) filter (where outcome = 'notice') as notice_count,
    count(*) filter (where outcome = 'rejected') as rejected_count,
    count(*) filter (where deletes != '') as deletion_count,
    count(*) filter (where restricted) as restricted_count,
    arg_min('line ' || line || ': ' || reason, line) as first_reject
from classified_records
group by record_id
