"""Decides which agents take the size of their bodies from their characters."""

from .character import Character
from .model import Emitter, Scene
from .sub_brains import agent_properties, brain_hierarchy, is_born_aloft

SHORTEST, TALLEST, GIANT = 1.5, 2.05, 2.7  # metres: the range of grown people, and where giants begin
_WIDTH_SHARES = 0.15, 0.4  # a person's width, as shares of the height


def has_automatic_radius(scene: Scene, emitter: Emitter) -> bool:
    """Says whether the radius is left to the character: neither the emitter, its brain nor a key sets it."""
    if "radius" in emitter.properties:
        return False
    owners = {("emitter", emitter.name)}
    owners |= {("brain", brain.name) for brain in brain_hierarchy(scene.brains, emitter.brain)}
    is_keyed = any(each.property == "radius" and (each.owner, each.name) in owners for each in scene.keyed)
    return agent_properties(scene.brains, emitter.brain)["radius"].automatic and not is_keyed


def is_person(character: Character) -> bool:
    """Tells whether a character has a person's proportions. One with no width is taken for a person."""
    body, height = character.body, character.height or 0.0
    return not body or (
        not body.is_long and _WIDTH_SHARES[0] * height <= body.width <= _WIDTH_SHARES[1] * height
    )


def has_spines(scene: Scene) -> bool:
    """Says whether any agent on foot can have a body other than an ordinary person's disc."""
    automatic = [each for each in scene.emitters if has_automatic_radius(scene, each)]
    names = {name for each in automatic if not is_born_aloft(scene.brains, each) for name in each.characters}
    characters = [scene.characters[name] for name in names]
    return any((each.height or TALLEST) * each.size.max > GIANT or not is_person(each) for each in characters)
