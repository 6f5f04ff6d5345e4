"""Shows the results of a route check in the viewport: pins at its findings, and the routes."""
