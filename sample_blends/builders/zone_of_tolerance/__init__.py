"""The zone of tolerance sample: a dog and a horse in a paddock."""
