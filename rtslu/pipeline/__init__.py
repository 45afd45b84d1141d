"""Turn taking, the recognizer tasks and the deadline."""
