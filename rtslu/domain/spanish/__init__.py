"""What is particular to Spanish. Words are written here as they are compared: without accents."""
