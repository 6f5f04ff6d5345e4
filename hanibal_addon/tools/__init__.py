"""Live, the Director and ready set-ups."""
