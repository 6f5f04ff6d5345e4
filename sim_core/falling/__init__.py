"""Agents who stagger, fall, lie and get up."""
