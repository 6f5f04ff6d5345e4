"""Where emitters place their agents, and what those agents start with."""
