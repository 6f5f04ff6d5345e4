"""Who may ride in a scene, the clips that riders play, and emitters of pairs."""

import dataclasses
import zlib
from collections.abc import Iterator

import numpy as np

from ..base import limits
from .bodies_and_senses import VEHICLE
from .called_functions import calls_anywhere, calls_in_brain, calls_in_cues
from .items import emits_items, has_items
from .model import Emitter, Points, Scene
from .placement import Paint
from .sub_brains import body_of
from .timeline import MOUNT_NOTE

# By pose: the loop of one who is seated, and the clips with which it gets on and off.
POSE_CLIPS = {
    "stand": ("", "", ""),
    "astride": ("Ride", "Mount", "Dismount"),
    "cycle": ("Cycle", "Ride In", "Ride Out"),
    "drive": ("Drive", "Drive In", "Drive Out"),
    "sit": ("Seated Idle", "Drive In", "Drive Out"),
}
GALLOP = "Ride Fast"
RIDING_CLIPS = tuple(filter(None, dict.fromkeys((*sum(POSE_CLIPS.values(), ()), GALLOP))))

MOUNTING_CALLS, BINDING_CALLS, CARRYING_CALLS = "mount", "(mount|bind)", "(mount|bind|move_to)"
RIDER_SUFFIX = " rider"


def has_riders(scene: Scene) -> bool:
    """Returns whether any agent may ever be attached to another, or be carried off its feet."""
    if any(emitter.rides for emitter in scene.emitters) or _has_bus_stops(scene) or has_items(scene):
        return True
    if any(direction.level == MOUNT_NOTE or direction.bind for direction in scene.directions):
        return True
    return calls_anywhere(scene, CARRYING_CALLS)


def may_take_seat(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether an emitter's agents may sit on a mount, and so need the clips of a rider."""
    if emits_items(scene, emitter):
        return False
    if emitter.rides or (_has_bus_stops(scene) and body_of(scene.brains, emitter.brain) != VEHICLE):
        return True
    index = scene.emitters.index(emitter)
    for note in scene.directions:
        if note.level == MOUNT_NOTE and index in scene.emitters_in(note.selection.groups):
            return True
    # To bind is to ride only where there is a saddle.
    has_saddles = any(character.seats for character in scene.characters.values()) or any(
        entity.track and entity.track.axes is not None for entity in scene.entities
    )
    if has_saddles and any(direction.bind for direction in scene.directions):
        return True
    calls = BINDING_CALLS if has_saddles else MOUNTING_CALLS
    return calls_in_cues(scene, calls) or calls_in_brain(scene, emitter.brain, calls)


def _has_bus_stops(scene: Scene) -> bool:
    return any(place.kind == "stop" for place in scene.places)


def mounts_of(scene: Scene, emitter: Emitter) -> Emitter | None:
    """Returns the emitter with whose agents this one's are born, or None if they ride no agents."""
    return (
        next((each for each in scene.emitters if each.name == emitter.rides), None) if emitter.rides else None
    )


def riders_per_mount(scene: Scene, emitter: Emitter, mounts: Emitter) -> int:
    """Returns the most riders that an emitter puts on each of its mounts."""
    if emits_items(scene, emitter):
        return 1
    seats = (len(scene.characters[name].seats) for name in mounts.characters)
    return min(emitter.riders, max([1, *seats]))


def paired_mounts(scene: Scene) -> set[str | None]:
    """Returns the names of the emitters whose agents are the mounts of pairs."""
    return {emitter.rides for emitter in scene.emitters if emitter.is_paired}


def without_placement(emitter: Emitter) -> Emitter:
    """Returns an emitter of riders, who are born on their mounts and so have no places of their own."""
    nowhere = {"shape": Points(np.zeros((0, 3))), "count": 0, "paint": Paint(), "friends": 0}
    unset = dict.fromkeys(("normals", "density", "rate", "track", "face", "heading", "start_frame"))
    return dataclasses.replace(emitter, **nowhere, **unset, faces_normal=False)  # type: ignore[arg-type]


def split_pair(emitter: Emitter, rider_brain: str) -> tuple[Emitter, Emitter]:
    """Returns the mounts and the riders of an emitter that rides a character.

    The mounts keep its name and all that moves them, so they go just where they would with no riders.
    """
    alone = {name: getattr(Emitter, name) for name in ("rides", "bone", "riders", "pose")}
    mounts = dataclasses.replace(emitter, characters={str(emitter.rides): 1.0}, **alone)
    has_same_brain = rider_brain == emitter.brain
    riders = dataclasses.replace(
        without_placement(emitter),
        name=emitter.name + RIDER_SUFFIX,
        id=rider_id(emitter.id),
        brain=rider_brain,
        properties=emitter.properties if has_same_brain else {},
        goals=emitter.goals if has_same_brain else (),
        groups=(),
        lock=None,
        rides=emitter.name,
        is_paired=True,
    )
    return mounts, riders


def rider_id(emitter_id: int) -> int:
    """Returns the id of the riders that an emitter of pairs emits."""
    return zlib.crc32(f"{emitter_id}{RIDER_SUFFIX}".encode()) & limits.WHOLE_NUMBER


def emitters_as_written(scene: Scene) -> Iterator[Emitter]:
    """Yields the scene's emitters with the two halves of each pair joined again."""
    riders_of = {emitter.rides: emitter for emitter in scene.emitters if emitter.is_paired}
    for emitter in scene.emitters:
        if riders := riders_of.get(emitter.name):
            kept = {name: getattr(riders, name) for name in ("characters", "bone", "riders", "pose")}
            yield dataclasses.replace(emitter, rides=next(iter(emitter.characters)), **kept)
        elif not emitter.is_paired:
            yield emitter
