"""Reads and writes lanes, traffic lights and crossings."""

from collections.abc import Collection

import numpy as np

from ..base import limits
from ..base.errors import suggest_name
from ..base.vectors import xy_lengths
from ..scene.settings import settings_in
from ..scene.traffic import Crossing, Lane, Light, LightKeys, LightState
from .common.settings import read_settings, written_settings
from .common.shapes import read_curve
from .common.table import Table, named_entries
from .common.text import Document, one_or_list, without_empty

_SHORTEST_LANE = 1.0  # metres
_STATE_NAMES = [state.name.lower() for state in LightState]


def read_lanes(scene: Table, groups: Collection[str]) -> tuple[Lane, ...]:
    lanes = tuple(read_lane(name, table, groups) for name, table in named_entries(scene, "lane"))
    metres = sum(xy_lengths(np.diff(lane.points, axis=0)).sum() for lane in lanes)
    if metres > limits.LANE_METRES:
        scene.fail(f"the lanes are {metres:,.0f} m long in all. Shorten them to {limits.LANE_METRES:,} m.")
    return lanes


def read_lane(name: str, table: Table, groups: Collection[str]) -> Lane:
    table.refuse("a lane cannot move", "track")
    table.allow_only("name", "curve", "used_by", *settings_in(Lane))
    points = read_curve(table)
    if xy_lengths(np.diff(points, axis=0)).sum() < _SHORTEST_LANE:
        table.fail(f'"curve" is under {_SHORTEST_LANE:g} m long, seen from above. Lay it along the road.')
    used_by = table.references("used_by", groups, "group")
    return Lane(name=name, points=points, used_by=used_by, **read_settings(table, Lane))


def read_light(name: str, table: Table, lanes: Collection[str]) -> Light:
    table.allow_only("name", "position", "lane", "keys", *settings_in(Light))
    if not lanes:
        table.fail("the scene has no lane for it to stand by. Add one, or remove the light.")
    return Light(
        name=name,
        position=tuple(table.point("position").tolist()),
        lane=table.reference("lane", lanes, "lane"),
        keys=_read_light_keys(table.table("keys")) if "keys" in table else None,
        **read_settings(table, Light),
    )


def _read_light_keys(table: Table) -> LightKeys:
    table.allow_only("frames", "states")
    frames, states = table.frames(), table.texts("states", like='"red"', keep_repeats=True)
    if len(states) != len(frames):
        table.fail(f'"frames" has {len(frames)} entries. Give "states" as many.')
    for state in states:
        if state not in _STATE_NAMES:
            table.fail(f'"states" cannot hold "{state}". {suggest_name(state, _STATE_NAMES)}')
    return LightKeys(frames, np.array([_STATE_NAMES.index(state) for state in states]))


def read_crossing(name: str, table: Table, lanes: Collection[str]) -> Crossing:
    table.allow_only("name", "position", *settings_in(Crossing))
    if not lanes:
        table.fail("the scene has no lane for it to lead over. Add one, or remove the crossing.")
    position = tuple(table.point("position").tolist())
    return Crossing(name=name, position=position, **read_settings(table, Crossing))


def lane_document(lane: Lane) -> Document:
    return without_empty(
        name=lane.name,
        **written_settings(lane),
        used_by=one_or_list(lane.used_by),
        curve=lane.points.tolist(),
    )


def light_document(light: Light) -> Document:
    keys = light.keys and {
        "frames": light.keys.frames.tolist(),
        "states": [_STATE_NAMES[state] for state in light.keys.states],
    }
    return without_empty(
        name=light.name, position=list(light.position), lane=light.lane, **written_settings(light), keys=keys
    )


def crossing_document(crossing: Crossing) -> Document:
    return without_empty(name=crossing.name, position=list(crossing.position), **written_settings(crossing))
