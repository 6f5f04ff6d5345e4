"""Motion relative to what an agent stands on."""
