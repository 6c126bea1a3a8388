"""Finds out by play what a library does not declare about a game. Both adapters use it."""
