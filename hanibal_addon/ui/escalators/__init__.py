"""Adding escalators and moving walkways, and their fields in the sidebar."""
