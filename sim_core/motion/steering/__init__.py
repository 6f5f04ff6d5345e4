"""The brain functions that steer an agent."""
