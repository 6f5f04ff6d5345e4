"""The columns of agents and static entities, how they are found, and their writes to each other."""
