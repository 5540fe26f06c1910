"""Finding the input files, parsing them, and adding their records to the raw store."""
