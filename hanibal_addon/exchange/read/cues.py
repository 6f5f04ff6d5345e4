"""Markers as the events and directions of a scene file, and the scene's fixes."""

from pathlib import Path
from typing import Any

import numpy as np

from ....sim_core.base.errors import HanibalError, Problem
from ....sim_core.scene.timeline import Fix
from ....sim_core.scene_file.brains.brain_lookup import Shelf
from ....sim_core.scene_file.common.table import Table, same_spelling
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.controls import read_control
from ....sim_core.scene_file.emitters import Context
from ...blender.object_validity import is_deleted, present
from ...blender.units import transformed
from ...brain_editor.read import BrainReader
from ...properties.access import ENTITY_ROLES, groups_of, public_name, role_of, settings_of, with_role
from ...properties.cues import agent_in, cue_names
from ...properties.declared import settings_table
from ...properties.lines import lines_in
from ...properties.random_ids import Names, written_ids
from ...properties.rows import own_values
from ..common.name_resolution import Meanings
from ..common.polylines import only_line
from ..geometry.shapes import ShapeReader, tidy


def cue_tables(
    scene: Any, brains: BrainReader, meanings: Meanings, problems: list[Problem]
) -> dict[str, list[Document]]:
    """One that is at fault is left out, and added to `problems`."""
    tables: dict[str, list[Document]] = {"event": [], "direction": []}
    ids = written_ids(names_of_cues(scene))
    for marker, name in cue_names(scene).items():
        cue = settings_of(marker)
        kind = "event" if cue.kind == "EVENT" else "direction"
        try:
            if not cue.is_muted:
                own = _event(cue) if kind == "event" else _direction(cue, marker.frame, brains)
                own |= selection_table(cue, meanings) if kind == "direction" or cue.is_for_agents else {}
                own = meanings.seen_from().table(own)
                tables[kind].append({"name": name, "id": ids[cue], "frame": marker.frame, **own})
        except HanibalError as error:
            problems.append(Problem(None, None, str(error), f'{kind.capitalize()} "{name}"'))
    return tables


def names_of_cues(scene: Any) -> Names:
    """Returns the settings of each event and direction, on which its id is stored, with its name."""
    return {settings_of(marker): same_spelling(name) for marker, name in cue_names(scene).items()}


def _event(cue: Any) -> Document:
    repeats = {"period": cue.period, "count": cue.count or None} if cue.use_period else {}
    return {"do": lines_in(cue.code), **repeats}


def _direction(cue: Any, frame: int, brains: BrainReader) -> Document:
    asked: Document
    if cue.kind == "MOTIVATION":
        asked, remedy = {"properties": own_values(cue.values)}, "Add a property to change"
    elif cue.kind == "TASK":
        asked = {
            "goal": cue.goal and public_name(present(cue.goal, "Goal")),
            "brain": brains.add_user(cue) if cue.use_brain else None,
        }
        remedy = "Choose a goal or a brain"
    else:
        asked = {
            "state": cue.state,
            "bind": cue.bind and public_name(present(cue.bind, "Bind To")),
            "perform": lines_in(cue.code),
        }
        remedy = "Choose a state or something to bind to, or add a line of code"
    if not any(asked.values()):
        raise HanibalError(f"it asks for nothing. {remedy}.")
    until = frame + cue.length if cue.use_length else None
    return {"level": cue.kind.lower(), "until": until, **asked}


def selection_table(cue: Any, meanings: Meanings, *, needs_zone: bool = False) -> Document:
    """Of a cue or an outcome."""
    has_zone = needs_zone or cue.use_zone
    if has_zone and not cue.zone:
        raise HanibalError(f"it has no zone. Choose one{'' if needs_zone else ', or turn off In Zone'}.")
    for agent in cue.agents:
        if not agent.emitter or is_deleted(agent.emitter) or role_of(agent.emitter) != "EMITTER":
            raise HanibalError(f'the emitter of "{agent_in(agent)}" is gone. Choose its agents again.')
    return {
        "group": meanings.groups_in(cue.group, cue.id_data),
        "agents": [str(agent_in(agent)) for agent in cue.agents],
        "zone": public_name(present(cue.zone, "In Zone")) if has_zone else None,
        "where": cue.where,
    }


def context_of(scene: Any) -> Context:
    """What a cue or an outcome can name, without reading any of it."""

    def names(*roles: str) -> list[str]:
        return [same_spelling(public_name(obj)) for obj in with_role(scene, *roles)]

    zones = {name: read_control("zone", name, Table({}), Path(), ()) for name in names("ZONE")}
    groups = {"agents"}.union(*map(groups_of, with_role(scene, "EMITTER")))
    shelf = Shelf(Table({}), Path())
    return Context(Path(), shelf, names("TARGET"), names(*ENTITY_ROLES), zones, groups, (), False)


def fixes_in(scene: Any) -> list[Any]:
    """In the order of the shot's own."""
    return [fix for fix in settings_of(scene).fixes if not fix.is_muted]


def fix_table(fix: Any, reader: ShapeReader) -> Document:
    agent, path = str(agent_in(fix)), None
    if fix.path:
        label = f'The path of "{agent}"'
        line = only_line(reader.bench.evaluated(present(fix.path, label)), label)
        path = tidy(transformed(line, reader.matrix(fix.path)))
    return {
        "agent": agent,
        "frames": sorted((fix.first, fix.last)) if fix.use_frames else None,
        **settings_table(fix, Fix, reader.metres),
        "path": path,
        "move": tidy(np.array(fix.move) * reader.metres),
        "character": fix.character and public_name(fix.character),
    }
