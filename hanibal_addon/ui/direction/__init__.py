"""Events, directions and fixes in the sidebar."""
