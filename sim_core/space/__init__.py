"""The set in three dimensions: what hides things, and what fliers, swimmers and balls run into."""
