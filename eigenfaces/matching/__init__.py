"""Distances between codes, and the exact search for the nearest people."""
