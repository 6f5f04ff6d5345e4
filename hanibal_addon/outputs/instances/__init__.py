"""Writes a crowd as a cache of instances, which stock geometry nodes play."""
