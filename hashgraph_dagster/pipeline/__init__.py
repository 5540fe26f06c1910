"""The stages of a run, and whether a run has any work. Neither needs Dagster."""
