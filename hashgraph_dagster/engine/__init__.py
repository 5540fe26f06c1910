"""Finding the stale partitions, and building, checking and publishing them."""
