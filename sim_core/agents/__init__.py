"""Agents and static entities as columns, their index and snapshot, and their deferred writes."""
