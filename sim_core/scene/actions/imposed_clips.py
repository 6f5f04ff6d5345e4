"""Lists the clips that a scene may impose on agents, whatever their brains' states."""

from collections.abc import Iterator, Sequence

from ..called_functions import clips_played_in
from ..controls import Alarm
from ..items import CARRYING_CLIPS, may_carry
from ..model import Emitter, Scene
from ..places import ALONE_CLIP, LAUGH, LISTEN, PAY, QUEUE_CLIPS, SEATED_TALK_CLIPS, USUAL_CLIPS
from ..rides import RIDING_CLIPS, may_take_seat, paired_mounts
from ..sub_brains import brain_hierarchy
from .falls import FALLING_CLIPS, may_fall
from .pairs import paired_clips

# The clip of one who sits, with its way in and out. To list the first is to say that agents may sit.
SEATED, SIT_DOWN, GET_UP = "Seated Idle", "Sit Down", "Get Up"
SEAT_FRONT = 0.22  # metres from the point under a seated pelvis to the seat's front edge

# An alarm's own clips. A character that lacks one, as an animal does, simply stands.
STARTLE, COWER = "Startle", "Cower"
_WATCHING = {
    "flee": ("Look Around", "Phone Call", "Point", "Restless", "Hands On Hips"),
    "gather": ("Idle", "Arms Folded", "Hands On Hips", "Phone", "Point", "Think", "Restless"),
}

_CLIPS_OF_KINDS = {"seat": (SEATED,), "queue": (*QUEUE_CLIPS, PAY), "chat": (LISTEN, LAUGH, ALONE_CLIP)}


def clips_imposed_on(scene: Scene, emitter: Emitter, *, only_needed: bool = False) -> Iterator[str]:
    """Yields the name of each clip that may be imposed on an emitter's agents, without ways in and out.

    With `only_needed`, those are left out that nobody asked for by name and that agents can do without.
    """
    index = scene.emitters.index(emitter)
    if only_needed and emitter.name in paired_mounts(scene):
        return
    if not only_needed and may_take_seat(scene, emitter):
        yield from RIDING_CLIPS
    if not only_needed and may_carry(scene, emitter):
        yield from CARRYING_CLIPS
    if not only_needed and may_fall(scene, emitter):
        yield from FALLING_CLIPS
    if not only_needed:
        yield from paired_clips(scene)
    for note in (direction for direction in scene.directions if direction.clip):
        crowds = {agent.emitter for agent in note.selection.agents}
        if index in scene.emitters_in(note.selection.groups) and (not crowds or emitter.name in crowds):
            yield note.clip or ""
    for control in scene.controls:
        if isinstance(alarm := control.form, Alarm) and index in scene.emitters_in(control.heeded_by):
            yield from filter(
                None, [alarm.clip] if only_needed else clips_of_alarm(alarm.response, alarm.clip)
            )
    roots = (emitter.brain, *(task.brain for task in scene.directions if task.brain))
    brains = [brain_hierarchy(scene.brains, root) for root in roots]
    zones = [control for control in scene.controls if control.kind == "zone"]
    yield from clips_played_in([brains, scene.events, scene.directions, zones])
    groups = {"agents", emitter.name, *emitter.groups}
    for kind, clips, used_by in dict.fromkeys(
        (place.kind, place.clips, place.used_by) for place in scene.places
    ):
        if not used_by or groups.intersection(used_by):
            yield from clips_of_place(kind, clips)


def clips_of_place(kind: str, clips: Sequence[str]) -> list[str]:
    """Returns the clips that a place may impose, given those that it names."""
    usual = (*USUAL_CLIPS.get(kind, ()), *(SEATED_TALK_CLIPS if kind == "seat" else ()))
    return [*_CLIPS_OF_KINDS.get(kind, ()), *(clips or usual)]


def watching_clips(response: str, clip: str | None) -> tuple[str, ...]:
    """Returns the clips of those who stand and watch an alarm, given the one that it names."""
    return (clip,) if clip else _WATCHING[response]


def clips_of_alarm(response: str, clip: str | None) -> list[str]:
    """Returns the clips that an alarm may impose, given the one that it names."""
    return [GET_UP, *watching_clips(response, clip), *((STARTLE, COWER) if response == "flee" else ())]


def is_seated_name(name: str) -> bool:
    """Returns whether a clip's name says that it is played on a seat, as "Seated Clap" does."""
    return name.casefold().startswith(("sit", "seated"))


def imposed_clip_names(scene: Scene) -> list[str]:
    """Returns the sorted names of all the clips that a scene may impose."""
    return sorted({name for emitter in scene.emitters for name in clips_imposed_on(scene, emitter)})
