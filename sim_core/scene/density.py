"""How the scene's density scales an emitter, and how many birth numbers the emitter then needs."""

import math

from .model import Emitter, Mesh, Points, Polygon, Scene
from .placement import MAX_DENSITY, Curve, Formation, OnLanes, Volume
from .rides import mounts_of, riders_per_mount

_ROUND_NUMBER = 1000


def is_scattered(emitter: Emitter) -> bool:
    """Whether the emitter places agents at random in an area or volume, rather than at set points."""
    shape = emitter.shape
    return isinstance(shape, Polygon | Mesh | Volume) or (isinstance(shape, Curve) and shape.width > 0)


def has_seats(emitter: Emitter) -> bool:
    """Whether agents belong on the emitter's own places alone, as in a stand or on scattered chairs."""
    if is_scattered(emitter) or emitter.rate:
        return False
    is_tiered = isinstance(emitter.shape, Formation) and emitter.shape.rise != 0
    has_empty_places = emitter.density is not None and emitter.density.share < 1
    return is_tiered or has_empty_places or (isinstance(emitter.shape, Points) and emitter.faces_normal)


def density_of(scene: Scene, emitter: Emitter) -> float:
    """Returns the factor by which the scene's density scales an emitter. A single agent stays."""
    return scene.density if emitter.follows_density and emitter.count > 1 and not emitter.lock else 1.0


def can_grow(emitter: Emitter) -> bool:
    """Whether a higher density can give the emitter more agents than its count."""
    has_more_room = isinstance(emitter.shape, Formation | Curve | OnLanes) and not has_seats(emitter)
    return bool(emitter.rate) or is_scattered(emitter) or has_more_room


def scaled_count(scene: Scene, emitter: Emitter) -> int:
    """Returns the most agents that an emitter has, apart from the spawned."""
    if mounts := mounts_of(scene, emitter):
        return (scaled_count(scene, mounts) if emitter.mount is None else 1) * riders_per_mount(
            scene, emitter, mounts
        )
    density = density_of(scene, emitter)
    scaled = math.ceil(emitter.count * density) if can_grow(emitter) or density < 1 else emitter.count
    return scaled + len(emitter.paint.added)


def birth_number_count(scene: Scene, emitter: Emitter) -> int:
    """Returns how many birth numbers an emitter takes up. Its spawned agents' numbers go on from there."""
    if mounts := mounts_of(scene, emitter):
        count = birth_number_count(scene, mounts) if emitter.mount is None else 1
        return max(count * riders_per_mount(scene, emitter, mounts), emitter.count)
    layers = math.ceil(density_of(scene, emitter)) if can_grow(emitter) else 1
    return max([emitter.count * layers, *(added.number + 1 for added in emitter.paint.added)])


def first_added_number(emitter: Emitter) -> int:
    """Returns the birth number for the first agent that is painted in: one that no density reaches."""
    return (emitter.count * MAX_DENSITY // _ROUND_NUMBER + 1) * _ROUND_NUMBER


def may_have_number(scene: Scene, emitter: Emitter, number: int) -> bool:
    """Whether a birth number is one of the emitter's own, or the emitter has only spawned agents."""
    return not emitter.count or number < birth_number_count(scene, emitter)
