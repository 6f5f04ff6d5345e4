"""The trodden map in the sidebar."""
