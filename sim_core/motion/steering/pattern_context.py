"""What every steering pattern needs of its callers."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

import numpy as np

from ...base.arrays import Bools, Floats, Ints, take_rows
from ...base.columns import NONE
from ...base.vector_kernels import norms, of_length, scaled
from ...base.vectors import forward_of
from ...language.call import Call
from ...language.registry import Decorator, Registry


class Steerers:
    """Those on foot steer on the level."""

    def __init__(self, call: Call) -> None:
        self.call, self.is_aloft = call, call.is_aloft

    @cached_property
    def position(self) -> Floats:
        return self.call.position

    @cached_property
    def velocity(self) -> Floats:
        return self.call.velocity

    @cached_property
    def speed(self) -> Floats:
        """The one that it likes."""
        return self.own("speed")

    @cached_property
    def ahead(self) -> Floats:
        """The way that it goes, or at rest faces."""
        pace = norms(self.velocity)
        ahead = scaled(self.velocity, 1 / np.maximum(pace, 1e-12))
        if len(rows := np.flatnonzero(pace < 1e-3)):
            ahead[rows] = forward_of(self.call.agents.heading[self.call.rows[rows]])
        return ahead

    def own(self, name: str) -> Floats:
        return take_rows(self.call.agents.properties[name], self.call.rows)

    def levelled(self, vectors: Floats) -> Floats:
        if not self.is_aloft.all():
            vectors = vectors.copy()
            vectors[:, 2] *= self.is_aloft
        return vectors

    def way_to(self, points: Floats) -> Floats:
        return self.levelled(points - self.position)

    def along(self, ways: Floats) -> Floats:
        """The change that would have it go that way at its speed."""
        change = of_length(ways, self.speed)
        change -= self.velocity
        return change

    def others(self, entities: Ints) -> tuple[Floats, Floats, Bools]:
        """The way to each, its velocity, and whether it is anybody."""
        everyone = self.call.world.everyone
        slots = everyone.slots(entities)
        velocity = self.levelled(everyone.velocity.take(slots, axis=0))
        return self.way_to(everyone.position.take(slots, axis=0)), velocity, slots != NONE


def pattern(registry: Registry, name: str, /, **parameters: str) -> Decorator:
    """Registers a function of `Steerers` that gives a change of velocity, which the debugger draws."""

    def add(steer: Callable[..., Floats]) -> Any:
        @wraps(steer)
        def run(call: Call, *arguments: Any) -> Floats:
            steerers = Steerers(call)
            change = steerers.levelled(steer(steerers, *arguments))
            call.trace(name, change)
            return change

        registry.for_agents.tracing(name).sense(name, "vector", **parameters)(run)
        return steer

    return add
