"""The clip folder: reading its files, searching their clips with the built-in ones, and previewing those."""
