"""Limp bodies in Rapier. It knows no agents or brains."""
