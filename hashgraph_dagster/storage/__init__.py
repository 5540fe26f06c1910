"""The warehouse directory: the raw store, the tables' files and manifests, and the DuckDB catalog."""
