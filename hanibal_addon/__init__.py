"""Everything that knows Blender. `api` is public; the rest is not."""
