"""A character's panels and buttons."""
