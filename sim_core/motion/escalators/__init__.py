"""Queuing for escalators and moving walkways, and riding them."""
