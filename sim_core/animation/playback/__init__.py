"""Which clips agents play, as phases, NLA strips and reduced keys."""
