"""Validates a plain document and builds a `Scene`. Scene files and Blender objects both come this way."""

import math
from functools import partial
from pathlib import Path
from types import MappingProxyType

from ..base import limits
from ..scene.controls import KINDS, VectorField, control_label
from ..scene.density import scaled_count
from ..scene.model import Scene
from ..scene.settings import settings_in
from .brains.brain_lookup import BrainLookup
from .characters import read_characters
from .common.path_tracks import with_paths_sampled
from .common.settings import read_settings
from .common.table import Table, named_entries
from .common.text import Document
from .controls import read_control
from .emitters import SceneContext, read_emitter
from .entities import read_entity, read_target, read_world
from .environment import read_area, read_grounds, read_obstacle, read_walking
from .escalators import read_escalator
from .locks import check_lock
from .outcomes import read_outcome, read_search_settings, read_varied
from .places import read_place
from .rides import rider_names, with_riders, with_rides_checked
from .timeline import read_direction, read_event, read_fix, read_keyed
from .traffic import read_crossing, read_lanes, read_light
from .unpacked_size import check_unpacked_size
from .winds import read_wind

_COUNT_LIMITS = {
    "entities, targets and places": (("entity", "target", "place"), limits.ENTITIES),
    "maps, fields, zones and their like": (tuple(KINDS.values()), limits.CONTROLS),
    "lanes": (("lane",), limits.LANES),
    "lights": (("light",), limits.LANES),
    "crossings": (("crossing",), limits.LANES),
    "escalators": (("escalator",), limits.ESCALATORS),
    "winds": (("wind",), limits.WINDS),
    "alarms": (("alarm",), limits.ALARMS),
    "events and directions": (("event", "direction"), limits.CUES),
    "fixes": (("fix",), limits.FIXES),
    "outcomes": (("outcome",), limits.OUTCOMES),
    "things that may vary": (("vary",), limits.OUTCOMES),
}


def read_scene(document: Document, folder: Path) -> Scene:
    """Returns the scene that a document describes. Files that it names are relative to `folder`."""
    table = Table(document)
    table.check_format()
    table.allow_only(
        *("format", "fps", "frames", "first_frame", "record", "former_names", *settings_in(Scene)),
        *("emitter", "target", "place", "entity", "world", "brain", "character"),
        *("ground", "walking", "area", "obstacle", "escalator", "lane", "light", "crossing"),
        *(*KINDS.values(), "keys", "event", "direction", "fix"),
        *("outcome", "vary", "director", "wind"),
    )
    for what, (kinds, most) in _COUNT_LIMITS.items():
        if sum(len(list(table.listed_tables(kind))) for kind in kinds) > most:
            table.fail(f"the scene has over {most:,} {what}. Remove some.")
    fps = table.number("fps", 24, least=limits.LEAST_FPS, most=limits.FPS)
    frames = table.integer("frames", 250, least=1, most=limits.FRAMES)
    first_frame = table.integer("first_frame", 1, least=-limits.FRAME_NUMBER, most=limits.FRAME_NUMBER)
    settings = read_settings(table, Scene)
    if frames / fps > limits.SECONDS:
        table.fail(f'the shot lasts over {limits.SECONDS // 3600} hours. Lower "frames" or raise "fps".')
    simulated = range(first_frame - math.ceil(settings["preroll"] * fps), first_frame + frames + 1)
    table = with_paths_sampled(table, simulated, fps)
    check_unpacked_size(table, folder)
    characters = read_characters(table)
    entries = partial(named_entries, table)
    emitters, targets, entities = (dict(entries(kind)) for kind in ("emitter", "target", "entity"))
    places = dict(entries("place"))
    named_groups = (entry.texts("groups", like='"fans"') for entry in emitters.values())
    groups = {"agents", *emitters, *rider_names(emitters, characters)}.union(*named_groups)
    controls = [
        read_control(kind, name, entry, folder, groups)
        for kind in KINDS.values()
        for name, entry in entries(kind)
    ]
    for _, entry in entries("alarm"):
        entry.references("exits", targets, "target")
    fields = (control.form for control in controls if isinstance(control.form, VectorField))
    if sum(math.prod(field.resolution) for field in fields) > limits.ALL_FIELD_CELLS:
        table.fail(f"the fields have over {limits.ALL_FIELD_CELLS:,} cells in all. Lower their resolutions.")
    lanes = read_lanes(table, groups)
    context = SceneContext(
        folder=folder,
        brains=BrainLookup(table, folder),
        targets={**targets, **places},
        entities={*targets, *places, *entities, *(control.name for control in controls)},
        controls={control.name: control for control in controls},
        groups=groups,
        characters=characters,
        emitters=emitters,
        lanes={lane.name for lane in lanes},
        on_ground=bool(list(table.listed_tables("ground"))),
    )
    former_names = table.table("former_names")
    listed = {name: read_emitter(name, entry, context) for name, entry in emitters.items()}
    scene = Scene(
        emitters=with_riders(listed, emitters, characters, context.entities, context.brains),
        fps=fps,
        frames=frames,
        first_frame=first_frame,
        **settings,
        record=table.texts("record"),
        grounds=read_grounds(table),
        walking=read_walking(table.table("walking")),
        areas=tuple(read_area(name, entry) for name, entry in entries("area")),
        obstacles=tuple(read_obstacle(name, entry, groups) for name, entry in entries("obstacle")),
        targets=tuple(read_target(name, entry, context.targets) for name, entry in targets.items()),
        places=tuple(read_place(name, entry, context) for name, entry in places.items()),
        escalators=tuple(read_escalator(name, entry) for name, entry in entries("escalator")),
        lanes=lanes,
        lights=tuple(read_light(name, entry, context.lanes) for name, entry in entries("light")),
        crossings=tuple(read_crossing(name, entry, context.lanes) for name, entry in entries("crossing")),
        winds=tuple(read_wind(name, entry) for name, entry in entries("wind")),
        entities=tuple(read_entity(name, entry) for name, entry in entities.items()),
        world=read_world(table.table("world")),
        controls=tuple(controls),
        keyed=tuple(map(read_keyed, table.listed_tables("keys"))),
        events=tuple(read_event(name, entry, context) for name, entry in entries("event")),
        directions=tuple(read_direction(name, entry, context) for name, entry in entries("direction")),
        fixes=tuple(read_fix(entry, characters) for entry in table.listed_tables("fix")),
        outcomes=tuple(read_outcome(name, entry, context) for name, entry in entries("outcome")),
        varied=tuple(map(read_varied, table.listed_tables("vary"))),
        effort=read_search_settings(table.table("director")),
        former_names=MappingProxyType({name: former_names.text(name) for name in former_names}),
        brains=MappingProxyType(context.brains.by_name),
        characters=MappingProxyType(characters),
    )
    scene = with_rides_checked(scene)
    _check_agent_count(scene, table)
    if sum(len(place.points) for place in scene.places) > limits.SLOTS:
        table.fail(f"the places have over {limits.SLOTS:,} points in all. Remove some.")
    _check_unique_names_and_ids(scene, table)
    for emitter in scene.emitters:
        if emitter.lock:
            check_lock(scene, emitter, emitter.lock)
    return scene


def _check_agent_count(scene: Scene, table: Table) -> None:
    agents = sum(scaled_count(scene, emitter) for emitter in scene.emitters)
    if not scene.emitters:
        table.fail("the scene has no emitter. Add one, so that there is a crowd to simulate.")
    if agents > limits.AGENTS:
        counts = "the density or the counts" if scene.density > 1 else "the counts"
        table.fail(f"the scene has {agents:,} agents. Lower {counts} to {limits.AGENTS:,} in all.")
    if agents * scene.frames > limits.AGENT_FRAMES:
        table.fail(
            f"{agents:,} agents over {scene.frames:,} frames are too much to record. "
            f"Lower either, so that their product is at most {limits.AGENT_FRAMES:,}."
        )


def _check_unique_names_and_ids(scene: Scene, table: Table) -> None:
    kind_of: dict[str, str] = {}
    for name, kind in (
        *((target.name, "a target") for target in scene.targets),
        *((place.name, "a place") for place in scene.places),
        *((entity.name, "an entity") for entity in scene.entities),
        *((control.name, f"a {control_label(control.kind)}") for control in scene.controls),
    ):
        if kind_of.setdefault(name, kind) != kind:
            table.fail(f'{kind_of[name]} and {kind} are both called "{name}". Rename one.')
    for name in {ground.name for ground in scene.grounds} & {each.name for each in scene.escalators}:
        table.fail(f'a ground and an escalator are both called "{name}". Rename one.')
    owner_of_id: dict[int, str] = {}
    for emitter in scene.emitters:
        if (first := owner_of_id.setdefault(emitter.id, emitter.name)) != emitter.name:
            table.fail(f'emitters "{first}" and "{emitter.name}" have one "id". Change either.')
