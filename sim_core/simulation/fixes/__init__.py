"""Applies fixes for single agents to a finished recording."""
