"""The Parakeet CTC acoustic model: fetching it, converting it and running it."""
