"""Operators, panels and menus. They only call `api`."""
