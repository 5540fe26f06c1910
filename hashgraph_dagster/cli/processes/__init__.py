"""Starting Dagster on a warehouse: one run in this process, the UI and its daemon, or a Celery worker."""
