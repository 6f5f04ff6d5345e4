"""Chooses the poses that instances share."""
