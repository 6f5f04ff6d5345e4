"""What the operators and panels share."""
