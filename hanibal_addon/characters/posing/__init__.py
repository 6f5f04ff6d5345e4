"""Copies a character, poses the copy, and samples its joints."""
