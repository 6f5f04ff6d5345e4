"""The trodden map in a .blend: an image, the node groups that read it, and ready effects."""
