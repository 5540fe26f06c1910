"""The tables as Dagster assets. Nothing is computed here: `hashgraph_dagster.engine` does the work."""
