"""The four-way fight sample: knights in a ring, before their tents."""
