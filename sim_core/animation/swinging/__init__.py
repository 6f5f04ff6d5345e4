"""Secondary motion: chains of bones that swing with the body and the wind."""
