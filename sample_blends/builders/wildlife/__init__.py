"""Small low-poly animals. Each faces -Y, and its clips' names begin with its own."""
