"""Vehicles on lanes. `network/` prepares the roads, and `traffic.py` drives on them."""
