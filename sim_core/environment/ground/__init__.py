"""The ground: its floors at any place, and the edges of what can be walked on."""
