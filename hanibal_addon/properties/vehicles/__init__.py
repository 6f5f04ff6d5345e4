"""The settings of characters that are vehicles."""
