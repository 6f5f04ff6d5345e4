"""What is drawn over the viewport and the Timeline."""
