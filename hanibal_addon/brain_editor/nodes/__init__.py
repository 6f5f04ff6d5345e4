"""The brain's node tree and its nodes. Their names are part of the .blend format."""
