"""The web console: watch, try, label and improve."""
