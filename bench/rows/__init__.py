"""Each module adds rows to the benchmark."""
