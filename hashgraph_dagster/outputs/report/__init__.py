"""The report: one HTML file that works offline."""

# Where `hashgraph ui` serves the warehouse's report, for Dagster to link to.
ADDRESS_VARIABLE = "HASHGRAPH_REPORT_URL"
