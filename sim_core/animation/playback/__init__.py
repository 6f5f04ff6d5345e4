"""Which clips agents play: phases, transitions, layers, NLA strips and reduced keys."""
