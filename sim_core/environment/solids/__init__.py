"""The set in three dimensions: what blocks sight, and what fliers, swimmers and balls run into."""
