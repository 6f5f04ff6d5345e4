"""Turns a `Scene` into a document, and saves that as a scene file."""

from collections.abc import Iterable

from ..base.files import PathLike
from ..scene.brain import Brain
from ..scene.controls import KINDS
from ..scene.model import FORMAT, Scene, Walking
from ..scene.rides import emitters_as_written
from .brains.brain import brain_document
from .brains.brain_lookup import presets
from .characters import character_document
from .common.settings import written_settings
from .common.text import Document, without_empty, write_document
from .controls import control_document
from .emitters import emitter_document
from .entities import entity_document, entity_keys_document, target_document
from .environment import obstacle_document, surface_document
from .escalators import escalator_document
from .outcomes import outcome_document, varied_document
from .places import place_document
from .timeline import direction_document, event_document, fix_document, keyed_document
from .traffic import crossing_document, lane_document, light_document
from .winds import wind_document


def save_scene(scene: Scene, path: PathLike) -> None:
    """Saves a scene as TOML or JSON, by the path's suffix, with its brains, images and locked crowds."""
    write_document(scene_document(scene), path)


def scene_document(scene: Scene) -> Document:
    return without_empty(
        format=FORMAT,
        fps=scene.fps,
        frames=scene.frames,
        first_frame=scene.first_frame,
        **{"seed": scene.seed} | written_settings(scene),
        record=list(scene.record),
        former_names=dict(scene.former_names),
        world=entity_keys_document(scene.world),
        emitter=list(map(emitter_document, emitters_as_written(scene))),
        target=list(map(target_document, scene.targets)),
        place=list(map(place_document, scene.places)),
        lane=list(map(lane_document, scene.lanes)),
        light=list(map(light_document, scene.lights)),
        crossing=list(map(crossing_document, scene.crossings)),
        entity=list(map(entity_document, scene.entities)),
        walking=None if scene.walking == Walking() else written_settings(scene.walking, keep_defaults=True),
        ground=list(map(surface_document, scene.grounds)),
        escalator=list(map(escalator_document, scene.escalators)),
        area=list(map(surface_document, scene.areas)),
        obstacle=list(map(obstacle_document, scene.obstacles)),
        **{
            kind: [control_document(control) for control in scene.controls if control.kind == kind]
            for kind in KINDS.values()
        },
        wind=list(map(wind_document, scene.winds)),
        keys=list(map(keyed_document, scene.keyed)),
        event=list(map(event_document, scene.events)),
        direction=list(map(direction_document, scene.directions)),
        fix=list(map(fix_document, scene.fixes)),
        outcome=list(map(outcome_document, scene.outcomes)),
        vary=list(map(varied_document, scene.varied)),
        director=written_settings(scene.effort),
        brain=brain_tables(scene.brains.values()),
        character={name: character_document(character) for name, character in scene.characters.items()},
    )


def brain_tables(brains: Iterable[Brain]) -> Document:
    """Returns each brain's table by name. A preset is left out, unless it had to be renamed."""
    written = (brain for brain in brains if not (brain.is_preset and brain.name in presets()))
    return {brain.name: brain_document(brain) for brain in written}
