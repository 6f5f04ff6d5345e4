"""Shows the debugger's colours, graphs and overlays in the scene."""
