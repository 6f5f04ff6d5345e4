"""The built-in feature sets, the loading of a studio's own, and the reference that lists them."""
