"""The light engine: PocketSphinx, streaming."""
