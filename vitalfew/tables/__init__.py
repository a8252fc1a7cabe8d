"""Turns users' files and in-memory data into one typed table."""
