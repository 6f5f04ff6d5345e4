"""The geometry of the placed controls, at any time. What they do to agents is in motion/ and direction/."""
