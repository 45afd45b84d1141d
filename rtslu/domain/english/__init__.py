"""What rtslu knows of English."""
