"""The brain editor's panels, menus, operators and overlay."""
