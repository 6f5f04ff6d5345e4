"""The Director's panel, buttons and contact sheet."""
