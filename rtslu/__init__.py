"""Offline, real-time spoken dialogue front end."""
