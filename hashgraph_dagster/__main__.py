from hashgraph_dagster.cli import main

main()
