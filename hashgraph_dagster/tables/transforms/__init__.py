"""The tables that SQL alone cannot compute. `<table>.py` defines `compute_rows`."""
