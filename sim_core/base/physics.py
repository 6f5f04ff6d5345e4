"""Physical constants."""

GRAVITY = 9.81
