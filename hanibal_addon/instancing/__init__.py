"""What plays instances without the add-on: the cache, and stock geometry nodes."""
