"""Audio sources, resampling and voice activity detection."""
