"""The built-in feature sets, the finding of a studio's own, and the reference that lists them."""
