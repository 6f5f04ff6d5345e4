"""The debugger's panels and buttons."""
