"""The Hanibal Brain node editor: its trees, their exchange with brains, and their checks."""
