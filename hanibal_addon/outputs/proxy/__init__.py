"""The viewport proxy: instances that play in place of a heavy crowd's rigs, in the viewport alone."""
