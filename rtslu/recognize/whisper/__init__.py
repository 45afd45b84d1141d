"""The Whisper engine, for languages with no CTC model at hand."""
