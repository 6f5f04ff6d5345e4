"""Everything that a brain's code can name."""

import functools

import numpy as np

from .. import chance
from ..arrays import Array, Bools, Floats, Ints
from ..language import maths
from ..language.registry import Call, Registry, Type, Variable
from ..motion import steering
from ..scene.model import BODY_PROPERTIES, Value
from ..senses import places
from ..world.agents import Leaving
from ..world.clock import DT
from ..world.world import World

NUMBER = Type.NUMBER


@functools.cache
def built_in() -> Registry:
    registry = Registry()
    for register in (maths.register, steering.register, places.register, _register_chance, _register_agent):
        register(registry)
    return registry


def property_variable(name: str, default: Value) -> Variable:
    body = BODY_PROPERTIES.get(name)

    def write(world: World, rows: Ints, values: Array) -> None:
        if body and not ((values >= body.least) & (values <= body.most)).all():
            raise ValueError(f'"{name}" must stay between {body.least:g} and {body.most:g}. Use clamp().')
        world.agents.properties[name][rows] = values

    if isinstance(default, bool):
        return Variable(Type.BOOLEAN, lambda world, rows: world.agents.properties[name][rows] != 0, write)
    return Variable(NUMBER, lambda world, rows: world.agents.properties[name][rows], write)


def draw(call: Call) -> Floats:
    """A fresh number in [0, 1) for each calling agent."""
    return chance.uniform(call.world.agents.key[call.rows], call.site, call.world.tick)


def _register_chance(registry: Registry) -> None:
    @registry.function("random", NUMBER, low=NUMBER, high=NUMBER)
    def random(call: Call, low: Floats, high: Floats) -> Floats:
        return low + (high - low) * draw(call)

    @registry.function("chance", Type.BOOLEAN, per_second=NUMBER)
    def chance_per_second(call: Call, per_second: Floats) -> Bools:
        return draw(call) < -np.expm1(-np.maximum(per_second, 0) * DT)


def _register_agent(registry: Registry) -> None:
    def set_goal(world: World, rows: Ints, targets: Array) -> None:
        world.agents.goal[rows] = targets

    registry.variables.update(
        dt=Variable(NUMBER, lambda world, rows: np.full(len(rows), DT)),
        time=Variable(NUMBER, lambda world, rows: np.full(len(rows), world.time)),
        state_time=Variable(NUMBER, lambda world, rows: world.agents.state_ticks[rows] * DT),
        position=Variable(Type.VECTOR, lambda world, rows: world.agents.position[rows]),
        velocity=Variable(
            Type.VECTOR, lambda world, rows: np.pad(world.agents.velocity[rows], ((0, 0), (0, 1)))
        ),
        goal=Variable(Type.TARGET, lambda world, rows: world.agents.goal[rows], set_goal),
    )

    @registry.function("remove", Type.NOTHING)
    def remove(call: Call) -> None:
        call.world.agents.leaving[call.rows] = Leaving.FOR_GOOD

    @registry.function("respawn", Type.NOTHING)
    def respawn(call: Call) -> None:
        call.world.agents.leaving[call.rows] = Leaving.TO_RESPAWN
