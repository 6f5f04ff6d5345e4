"""The parts of a scene that carry those who stand on them."""

from .model import Scene

# Metres from one moving ground to the next, as the simulation sees them: see environment/geometry/deck_frames.py.
PARKING_HEIGHT = 2.0**14


def moving_ground_names(scene: Scene) -> list[str]:
    """Returns the names of all that carries agents underfoot. An agent's `underfoot` is an index into it."""
    decks = [ground.name for ground in scene.grounds if ground.track or ground.is_parked]
    return decks + [escalator.name for escalator in scene.escalators]
