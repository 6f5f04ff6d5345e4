"""The ground: its floors at any position, and the edges of what can be walked on."""
