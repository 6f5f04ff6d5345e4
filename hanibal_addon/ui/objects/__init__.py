"""Adding emitters, targets, controls and the set, and their fields in the sidebar."""
