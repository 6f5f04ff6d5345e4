"""What agents can find out about the world."""
