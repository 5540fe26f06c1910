load_from:
  - python_module: hashgraph_dagster.definitions
