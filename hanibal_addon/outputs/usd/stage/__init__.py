"""The USD stage that is being written, its names and its time samples."""
