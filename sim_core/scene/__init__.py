"""The frozen description of a shot, and the one declaration of each setting."""
