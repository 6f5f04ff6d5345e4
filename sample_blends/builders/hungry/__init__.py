"""The hungry sample: a rabbit in a pen with carrots."""
