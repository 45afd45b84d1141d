"""Keeping turns as a corpus, which a daemon and its operators write at the same time."""
