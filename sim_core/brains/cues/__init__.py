"""Events, zones' code and keyed properties."""
