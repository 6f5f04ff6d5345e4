"""What the artist has the crowd do at certain frames: keys, events, triggers and directions."""
