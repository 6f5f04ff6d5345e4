"""Reads cues (markers) as the events and directions of a scene file, and reads the scene's fixes."""

from pathlib import Path

import numpy as np
from bpy.types import Scene

from ....sim_core.base.errors import HanibalError, Problem
from ....sim_core.scene.timeline import Direction, Fix
from ....sim_core.scene_file.brains.brain_lookup import BrainLookup
from ....sim_core.scene_file.common.table import Table, normalize_name
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.controls import read_control
from ....sim_core.scene_file.emitters import SceneContext
from ...blender.object_validity import is_deleted, require_present
from ...blender.stubs import not_none
from ...brain_editor.read import BrainReader
from ...properties.access import (
    ENTITY_ROLES,
    GOAL_ROLES,
    goals_of,
    groups_of,
    objects_with_role,
    public_name,
    role_of,
    settings_of,
)
from ...properties.cues import NOTE_KINDS, ONE_OFF_KINDS, HanibalCue, HanibalFix, cue_names, stored_agent_name
from ...properties.declared import settings_table
from ...properties.director import HanibalOutcome
from ...properties.property_rows import overridden_values
from ...properties.random_ids import Names, written_ids
from ...properties.text_lines import lines_in
from ..common.name_resolution import NameResolver
from ..geometry.shapes import ShapeReader, rounded
from .notes import toward_placeholder


def cue_tables(scene: Scene, brains: BrainReader, names: NameResolver, problems: list[Problem]) -> Document:
    """Returns the tables of all events and directions. A faulty one is left out, and added to `problems`."""
    tables: Document = {"event": [], "direction": []}
    ids = written_ids(names_of_cues(scene))
    for marker, name in cue_names(scene).items():
        cue = settings_of(marker)
        kind = "event" if cue.kind == "EVENT" else "direction"
        try:
            if not cue.is_muted:
                table = _event_table(cue) if kind == "event" else _direction_table(cue, marker.frame, brains)
                table |= selection_table(cue, names) if kind == "direction" or cue.is_for_agents else {}
                table = names.renaming_for().table(table)
                tables[kind].append({"name": name, "id": ids[cue], "frame": marker.frame, **table})
        except HanibalError as error:
            problems.append(Problem(None, None, str(error), f'{kind.capitalize()} "{name}"'))
    return tables


def names_of_cues(scene: Scene) -> Names:
    """Returns the settings of each event and direction, on which its id is stored, with its name."""
    return {settings_of(marker): normalize_name(name) for marker, name in cue_names(scene).items()}


def _event_table(cue: HanibalCue) -> Document:
    repeats = {"period": cue.period, "count": cue.count or None} if cue.use_period else {}
    return {"do": lines_in(cue.code), **repeats}


def _direction_table(cue: HanibalCue, frame: int, brains: BrainReader) -> Document:
    asked: Document
    further: Document = {}
    if cue.kind == "MOTIVATION":
        asked, remedy = {"properties": overridden_values(cue.values)}, "Add a property to change"
    elif cue.kind == "TASK":
        goal = cue.goal and public_name(require_present(cue.goal, "Goal"))
        asked = {"goal": goal, "brain": brains.add_user(cue) if cue.use_brain else None}
        remedy = "Choose a goal or a brain"
    elif cue.kind in ONE_OFF_KINDS:
        rides = (
            public_name(require_present(cue.rides, "Mount")) if cue.rides and cue.kind == "MOUNT" else None
        )
        return {"level": cue.kind.lower(), "rides": rides, "spread": settings_table(cue, Direction)["spread"]}
    elif cue.kind == "FALL":
        settings, until = settings_table(cue, Direction), frame + cue.length if cue.use_length else None
        return {"level": "fall", "until": until, "push": settings["push"], "spread": settings["spread"]}
    elif cue.kind in NOTE_KINDS:
        goals = goals_of(cue) if cue.kind == "GO" else []
        asked = {
            "goal": [public_name(require_present(goal, "Goal")) for goal in goals] or None,
            "clip": (cue.clip.strip() or None) if cue.kind == "PLAY" else None,
        }
        toward = toward_placeholder(cue)
        asked |= {} if cue.kind == "PLAY" else {"toward": toward}
        further = {"toward": toward, "spread": settings_table(cue, Direction)["spread"]}
        remedy = "Choose a clip" if cue.kind == "PLAY" else "Choose a goal"
    else:
        bind = cue.bind and public_name(require_present(cue.bind, "Bind To"))
        asked = {"state": cue.state, "bind": bind, "perform": lines_in(cue.code)}
        remedy = "Choose a state or something to bind to, or add a line of code"
    if not any(asked.values()):
        raise HanibalError(f"it asks for nothing. {remedy}.")
    until = frame + cue.length if cue.use_length else None
    return {"level": cue.kind.lower(), "until": until, **asked, **further}


def selection_table(
    cue: HanibalCue | HanibalOutcome, names: NameResolver, *, needs_zone: bool = False
) -> Document:
    """Returns the keys that say which agents a cue or an outcome is for."""
    has_zone = needs_zone or cue.use_zone
    if has_zone and not cue.zone:
        raise HanibalError(f"it has no zone. Choose one{'' if needs_zone else ', or turn off In Zone'}.")
    for agent in cue.agents:
        if not agent.emitter or is_deleted(agent.emitter) or role_of(agent.emitter) != "EMITTER":
            name = stored_agent_name(agent)
            raise HanibalError(f'the emitter of "{name}" is gone. Choose its agents again.')
    return {
        "group": names.resolve_groups(cue.group, cue.id_data),
        "agents": [str(stored_agent_name(agent)) for agent in cue.agents],
        "zone": public_name(require_present(not_none(cue.zone), "In Zone")) if has_zone else None,
        "where": cue.where,
    }


def name_context(scene: Scene) -> SceneContext:
    """Returns the names that a cue or an outcome can refer to, without reading those objects."""

    def names(*roles: str) -> list[str]:
        return [normalize_name(public_name(obj)) for obj in objects_with_role(scene, *roles)]

    zones = {name: read_control("zone", name, Table({}), Path(), ()) for name in names("ZONE")}
    groups = {"agents"}.union(*map(groups_of, objects_with_role(scene, "EMITTER")))
    brains = BrainLookup(Table({}), Path())
    context = SceneContext(Path(), brains, names(*GOAL_ROLES), names(*ENTITY_ROLES), zones, groups, (), False)
    return context._replace(emitters=names("EMITTER"))


def active_fixes(scene: Scene) -> list[HanibalFix]:
    """Returns the fixes that are not muted, in the order that the shot has them."""
    return [fix for fix in settings_of(scene).fixes if not fix.is_muted]


def fix_table(fix: HanibalFix, reader: ShapeReader) -> Document:
    """Returns a fix to one agent as a table of a scene file."""
    agent = str(stored_agent_name(fix))
    label = f'The path of "{agent}"'
    return {
        "agent": agent,
        "frames": sorted((fix.first, fix.last)) if fix.use_frames else None,
        **settings_table(fix, Fix, reader.metres),
        "path": fix.path and reader.polyline(require_present(fix.path, label), label),
        "move": rounded(np.array(fix.move) * reader.metres),
        "character": fix.character and public_name(fix.character),
    }
