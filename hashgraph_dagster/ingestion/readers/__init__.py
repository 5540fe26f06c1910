"""From input files to records.

    file ─► compression, archives ─► text ─► json_records, csv_rows ─┬─► batches ─► staging (sql/formats, sql/ingestion)
                                 └─► workbooks, parquet_rows ────────┘

`files` passes a file through these modules. What differs between platforms and scrapers is in `formats`.
"""
