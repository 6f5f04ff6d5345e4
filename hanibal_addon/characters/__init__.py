"""A rig as the artist brought it: its parts, clips, size, facing and strides."""
