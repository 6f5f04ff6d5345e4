"""Reads what emitters ride and the seats of characters, and checks that every rider has a mount."""

import dataclasses
import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from ..base import limits
from ..base.errors import HanibalError, suggest_name
from ..recording.recording import agent_name
from ..scene.bodies_and_senses import WALKER
from ..scene.character import POSES, RiderSeat
from ..scene.model import Emitter, Scene
from ..scene.rides import RIDER_SUFFIX, mounts_of, split_pair, without_placement
from ..scene.sub_brains import body_of
from .brains.brain_lookup import BrainLookup
from .common.settings import degrees
from .common.table import Table
from .common.text import Document, without_empty
from .entities import read_heading

_AGENT_NAME = re.compile(r"(.+) (?=[0-9]{4})0*([1-9][0-9]{0,8})", re.S)


def read_seats(character: Table) -> tuple[RiderSeat, ...]:
    """Reads the seats that a character has for riders."""
    tables = list(character.listed_tables("seat"))
    if len(tables) > limits.RIDERS:
        character.fail(f"it has over {limits.RIDERS} seats. Remove some.")
    return tuple(map(_read_seat, tables))


def _read_seat(table: Table) -> RiderSeat:
    table.allow_only("position", "heading", "pose", "bone", "hands", "feet")
    limbs = {key: table.points(key) if key in table else None for key in ("hands", "feet")}
    for key, points in limbs.items():
        if points is not None and len(points) != 2:
            table.fail(f'"{key}" must be two points: the left and the right.')
    return RiderSeat(
        position=table.point("position"),
        heading=read_heading(table) or 0.0,
        pose=table.choice("pose", POSES, "astride"),
        bone=table.text("bone", ""),
        **limbs,
    )


def seat_document(seat: RiderSeat) -> Document:
    points = {key: getattr(seat, key) for key in ("position", "hands", "feet")}
    return without_empty(
        **{key: None if value is None else np.asarray(value).tolist() for key, value in points.items()},
        heading=degrees(seat.heading) or None,
        pose=seat.pose,
        bone=seat.bone,
    )


def rides_agents(name: str, table: Table, emitters: Collection[str], characters: Collection[str]) -> bool:
    """Returns whether an emitter rides another's agents. It may be named like the character it rides."""
    rides = table.text("rides", "")
    if rides in emitters:
        return not (rides == name and rides in characters)
    agent = _AGENT_NAME.fullmatch(rides)
    return bool(agent and agent[1] in emitters and rides not in characters)


def written_rides(emitter: Emitter) -> str | None:
    return emitter.rides if emitter.mount is None else agent_name(str(emitter.rides), emitter.mount)


def rider_names(emitters: Mapping[str, Table], characters: Collection[str]) -> list[str]:
    """Returns the names under which the riders of pairs are known."""
    return [
        name + RIDER_SUFFIX
        for name, table in emitters.items()
        if table.text("rides", "") in characters and not rides_agents(name, table, emitters, characters)
    ]


def with_riders(
    emitters: Mapping[str, Emitter],
    tables: Mapping[str, Table],
    characters: Collection[str],
    entities: Collection[str],
    brains: BrainLookup,
) -> tuple[Emitter, ...]:
    """Returns the emitters, and after them the riders of those that emit pairs."""
    listed, riders = [], []
    for name, emitter in emitters.items():
        table = tables[name]
        if rides_agents(name, table, emitters, characters):
            agent = None if emitter.rides in emitters else _AGENT_NAME.fullmatch(str(emitter.rides))
            one = dataclasses.replace(emitter, rides=agent[1], mount=int(agent[2]) - 1) if agent else emitter
            listed.append(without_placement(one))
        elif emitter.rides in characters:
            if name + RIDER_SUFFIX in emitters:
                table.fail(f'its riders are called "{name}{RIDER_SUFFIX}", as an emitter is. Rename that.')
            is_on_foot = body_of(brains.by_name, emitter.brain) == WALKER
            mounts, paired = split_pair(emitter, emitter.brain if is_on_foot else brains.find("idle", table))
            listed.append(mounts)
            riders.append(paired)
        else:
            table.reference("rides", [*entities, *emitters, *characters], "emitter, character or entity")
            listed.append(emitter)
    return (*listed, *riders)


def with_rides_checked(scene: Scene) -> Scene:
    """Raises for a ring of riders or a missing bone. Emitters on an entity are given its track."""
    if not any(emitter.rides for emitter in scene.emitters):
        return scene
    for emitter in scene.emitters:
        for fault in _faults(scene, emitter):
            name = emitter.rides if emitter.is_paired else emitter.name
            raise HanibalError(f'Emitter "{name}": {fault}')
    tracks = {entity.name: entity.track for entity in (*scene.entities, *(t.entity for t in scene.targets))}
    emitters = (
        each
        if mounts_of(scene, each)
        else dataclasses.replace(each, track=each.track or tracks.get(each.rides or ""))
        for each in scene.emitters
    )
    return dataclasses.replace(scene, emitters=tuple(emitters))


def _faults(scene: Scene, emitter: Emitter) -> Iterator[str]:
    chain = [emitter]
    while (mounts := mounts_of(scene, chain[-1])) and mounts not in chain:
        chain.append(mounts)
    if mounts:
        ring = " rides ".join(f'"{each.name}"' for each in (*chain[chain.index(mounts) :], mounts))
        yield f"there is a ring of attachments, in which {ring}. Clear Rides on one of them."
    if len(chain) == 1:
        return
    if emitter.lock:
        yield f'it is locked, but goes where its mounts go. Unlock it, and lock "{chain[-1].name}" instead.'
    if not (chain[-1].count or chain[-1].lock):
        yield f'"{chain[-1].name}" has only spawned agents, which are born alone. Use mount() instead.'
    for name in chain[1].characters if emitter.bone else ():
        bones = [seat.bone for seat in scene.characters[name].seats]
        if emitter.bone not in bones:
            advice = suggest_name(emitter.bone, list(filter(None, bones)))
            yield f'"{name}" has no seat on a bone "{emitter.bone}". {advice}'
