"""The geometry of maps, fields, zones and guides at any time."""
