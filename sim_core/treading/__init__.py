"""The map of where a crowd has trodden."""
