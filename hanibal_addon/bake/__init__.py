"""A recording to plain Blender data: copies of characters, keys and NLA strips."""
