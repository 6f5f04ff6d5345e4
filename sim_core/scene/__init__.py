"""The frozen description of a shot, its validation, and the scene file."""
