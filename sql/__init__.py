"""One select for each table (`<stage>/<table>.sql`) and input format, and the macros they share."""
