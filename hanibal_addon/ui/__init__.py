"""Operators, panels and menus, in a folder for each feature."""
