"""What the simulation knows of a character: its clips' lengths and strides."""

from types import MappingProxyType

import numpy as np

from . import limits
from .model import Character, Clip
from .table import Table

# People change from a walk to a run at a little over 2 m/s.
RUN_SPEED = 2.2


def read_character(name: str, table: Table) -> Character:
    table.allow("height", "clip", "idle", "walk", "run", "run_speed", "state_clips")
    clips = {clip_name: _read_clip(clip_name, clip) for clip_name, clip in table.named_tables("clip")}
    by_state = table.table("state_clips")
    for state in by_state if clips else ():
        by_state.reference(state, clips, "clip")
    return Character(
        name=name,
        height=table.number("height", least=0.001, most=1000) if "height" in table else None,
        clips=MappingProxyType(clips),
        idle=table.reference("idle", clips, "clip"),
        walk=table.reference("walk", clips, "clip"),
        run=table.reference("run", clips, "clip"),
        run_speed=table.number("run_speed", RUN_SPEED, least=0),
        state_clips=MappingProxyType({state: by_state.text(state) for state in by_state}),
    )


def _read_clip(name: str, table: Table) -> Clip:
    table.allow("duration", "travel", "footfall")
    travel = table.numbers("travel", most=limits.METRES) if "travel" in table else None
    if travel is not None and (len(travel) < 2 or travel[0] != 0 or (np.diff(travel) < 1e-6).any()):
        table.fail('"travel" must start at 0 and rise, such as [0, 1.4] for an even stride of 1.4 m.')
    return Clip(
        name=name,
        duration=table.number("duration", least=0.001, most=limits.SECONDS),
        travel=travel,
        footfall=table.number("footfall", 0, least=0, most=1),
    )
