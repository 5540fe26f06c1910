"""The warehouse's own Dagster instance: the run history that the command line and the UI share."""
