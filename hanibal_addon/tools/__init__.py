"""Live, the Director, route checks and ready set-ups."""
