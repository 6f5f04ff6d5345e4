"""State machines, the functions that they can call, and the preset brain files."""
