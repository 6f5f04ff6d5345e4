"""The context that every steering pattern is given, and the decorator that registers a pattern."""

from collections.abc import Callable
from functools import cached_property, wraps

import numpy as np

from ...base.arrays import Bools, Floats, Ints, take_rows
from ...base.columns import NONE
from ...base.vector_kernels import norms, scaled, with_lengths
from ...base.vectors import forward_of
from ...language.call import Call
from ...language.registry import Registry

_Pattern = Callable[..., Floats]


class SteeringContext:
    """The state of the agents that call a steering pattern. Those on foot steer only horizontally."""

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
        """The `speed` property: each agent's preferred speed."""
        return self.column("speed")

    @cached_property
    def forward(self) -> Floats:
        """The unit vector along which each agent moves, or at rest faces."""
        speed = norms(self.velocity)
        ahead = scaled(self.velocity, 1 / np.maximum(speed, 1e-12))
        if len(rows := np.flatnonzero(speed < 1e-3)):
            ahead[rows] = forward_of(self.call.agents.heading[self.call.rows[rows]])
        return ahead

    def column(self, name: str) -> Floats:
        """Returns the callers' values of a property."""
        return take_rows(self.call.agents.properties[name], self.call.rows)

    def flattened(self, vectors: Floats) -> Floats:
        """Returns the vectors, with z set to zero for those on foot."""
        if not self.is_aloft.all():
            vectors = vectors.copy()
            vectors[:, 2] *= self.is_aloft
        return vectors

    def vector_to(self, points: Floats) -> Floats:
        """Returns the vector from each caller to its point, which is level for those on foot."""
        return self.flattened(points - self.position)

    def steer_along(self, vectors: Floats) -> Floats:
        """Returns the change of velocity to go along each vector at the preferred speed."""
        change = with_lengths(vectors, self.speed)
        change -= self.velocity
        return change

    def relative_motion(self, entities: Ints) -> tuple[Floats, Floats, Bools]:
        """Returns the vector to each entity, its velocity, and whether it exists."""
        snapshot = self.call.world.snapshot
        slots = snapshot.slots(entities)
        velocity = self.flattened(snapshot.velocity.take(slots, axis=0))
        return self.vector_to(snapshot.position.take(slots, axis=0)), velocity, slots != NONE


def pattern(registry: Registry, name: str, /, **parameters: str) -> Callable[[_Pattern], _Pattern]:
    """Registers a function from a `SteeringContext` to a change of velocity, which the debugger draws."""

    def add(steer: _Pattern) -> _Pattern:
        @wraps(steer)
        def run(call: Call, *arguments: object) -> Floats:
            context = SteeringContext(call)
            change = context.flattened(steer(context, *arguments))
            call.trace(name, change)
            return change

        registry.for_agents.tracing(name).sense(name, "vector", **parameters)(run)
        return steer

    return add
