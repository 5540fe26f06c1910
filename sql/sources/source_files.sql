select
    path,
    content_hash as content,
    format,
    status,
    error_message as problem,
    record_count as records,
    post_count as posts,
    notice_count as notices,
    rejected_count as rejected,
    deletion_count as deletions,
    forgotten_count as forgotten,
    read_at,
    superseded_count as superseded,
    encoding,
    warning
from ingestion_records
