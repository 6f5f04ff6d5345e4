"""What a check of the routes leaves in the viewport: pins at its findings, and the routes."""
