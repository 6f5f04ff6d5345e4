"""Adding emitters, targets, the environment and ready set-ups, and their fields in the sidebar."""
