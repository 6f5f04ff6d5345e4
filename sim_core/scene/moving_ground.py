"""The parts of a scene that carry those who stand on them."""

from .model import Scene


def moving_ground_names(scene: Scene) -> list[str]:
    """Returns the names of all that carries agents underfoot. An agent's `underfoot` is an index into it."""
    decks = [ground.name for ground in scene.grounds if ground.track]
    return decks + [escalator.name for escalator in scene.escalators]
