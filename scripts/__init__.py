"""Tools for working on rtslu. None of them ships in the wheel."""
