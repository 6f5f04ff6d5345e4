"""The ready set-ups and the built-in characters, which come from the samples."""
