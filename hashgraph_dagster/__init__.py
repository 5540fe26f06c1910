"""Daily hashtag graphs, lasting associations and hijacked hashtags, on Dagster and DuckDB."""
