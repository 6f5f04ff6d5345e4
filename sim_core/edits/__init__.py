"""What overrules the simulation: locked crowds, and fixes to single agents."""
