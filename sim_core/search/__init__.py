"""The Director: takes with other seeds and settings, and the search among them."""
