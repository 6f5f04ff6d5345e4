"""Reads and writes the tables of brains."""
