"""The Parakeet TDT acoustic model: fetching it, converting it and running it."""
