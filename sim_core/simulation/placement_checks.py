"""Faults in where things are: emitters inside something, and targets that cannot be reached."""

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.errors import Finding, shown, spot_of
from ..brains.common.tasks import emitters_of
from ..emitters.emitter import Source
from ..emitters.placement import NARROWEST_ROOM, solids_round
from ..navigation.nav_layers import Outlook
from ..world.world import World


def findings_in(world: World) -> list[Finding]:
    """Of a world that has not been stepped yet."""
    return [finding for source in world.sources for finding in _findings(world, source)]


def _findings(world: World, source: Source) -> Iterator[Finding]:
    places, name = source.first_places(), source.emitter.name
    outlook = world.outlook_of(source.index)
    if source.air:
        rows: Ints = np.flatnonzero(source.air.are_enclosed(places))
        if 0 < len(rows) < len(places):
            message = f'Emitter "{name}" has {_some(len(rows), len(places))} inside an obstacle'
            message += f", as at {shown(places[rows[0]])}. Move it into the open."
            yield Finding("emitter", name, message, spot_of(places[rows[0]]))
        return
    if not len(places) or not outlook.planner.has_set:
        return
    cut_off = {
        target: _are_cut_off(world, outlook, target, places, source.widest)
        for target in _targets_of(world, source)
    }
    is_lost = np.logical_or.reduce([np.full(len(places), not cut_off), *cut_off.values()])
    is_walled_in = np.zeros(len(places), bool)
    for what, width, rows in solids_round(places, outlook.wall_set, outlook.walls, source.widest / 4):
        is_room = len(rows) == len(places) and width > NARROWEST_ROOM and not cut_off
        rows = rows[(is_lost[rows] & ~is_walled_in[rows]) | (width == 0 and not is_walled_in.any())]
        if len(rows) and not is_room:
            is_walled_in[rows] = True
            message = f'Emitter "{name}" has {_some(len(rows), len(places))} inside {what}'
            message += f", as at {shown(places[rows[0]])}. Move it into the open."
            yield Finding("emitter", name, message, spot_of(places[rows[0]]))
    for index, are_cut_off in cut_off.items():
        rows, target = np.flatnonzero(are_cut_off & ~is_walled_in), world.scene.targets[index]
        if len(rows) == len(places):
            spot = np.array(target.entity.position)
            message = f'Target "{target.name}" at {shown(spot)} cannot be reached from emitter "{name}".'
            remedy = f"Move it, or leave a way that is over {2 * source.widest:g} m wide"
            remedy += " and within the limits on slope, step and headroom." if world.terrain else "."
            yield Finding("target", target.name, f"{message} {remedy}", spot_of(spot))
        elif len(rows):
            message = (
                f'Emitter "{name}" has {_some(len(rows), len(places))} cut off from target "{target.name}"'
            )
            message += f", as at {shown(places[rows[0]])}. Move or shrink it, or open a way."
            yield Finding("emitter", name, message, spot_of(places[rows[0]]))


def _targets_of(world: World, source: Source) -> list[int]:
    """All that its agents can be sent to."""
    index, scene = source.index, world.scene
    tasks = [each for each in scene.directions if each.goal and index in emitters_of(scene, each.selection)]
    # Of a part of its agents, it cannot be said beforehand where they will be.
    sure = [
        each for each in tasks if not (each.selection.agents or each.selection.zone or each.selection.where)
    ]
    errands = [source.errand]
    found = dict.fromkeys(world.directory.entities[each.goal or ""] for each in sure)
    for errand in errands:
        for target in world.errands.targets[errand].tolist() if errand != NONE else ():
            if target not in found:
                found[target] = None
                errands.append(world.errands.after[target])
    return list(found)


def _are_cut_off(world: World, outlook: Outlook, target: int, places: Floats, radius: float) -> Bools:
    """A moving target need only come within reach at some time."""
    scene, cut_off = world.scene, np.ones(len(places), bool)
    end = (scene.frames - 1) / scene.fps
    goals, radii = np.full(len(places), target), np.full(len(places), radius)
    for time in np.linspace(world.time, end, 5 if scene.targets[target].track else 1).tolist():
        if cut_off.any():
            outlook.planner.move_on(time, outlook.walls)
            cut_off &= ~outlook.planner.leads(goals, places, radii, radii).is_routed
            cut_off &= world.targets.distances(goals, places, np.arange(len(places)), time) > 0
    outlook.planner.move_on(world.time, outlook.walls)
    return cut_off


def _some(count: int, total: int) -> str:
    return "its agent" if total == 1 else "all its agents" if count == total else f"{count:,} of its agents"
