"""The scent entity, and the brain functions that leave and follow it."""

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import RefusedActionError
from ..base.vectors import unit
from ..environment.scents import ScentGrid
from ..language.call import Call
from ..language.registry import Registry
from ..world.world import World


def register(registry: Registry) -> None:
    registry.topic = "Smell"

    def slider(default: float, high: float, low: float, unit: str, note: str) -> dict[str, object]:
        return {"default": default, "range": [low, high], "cap": [low, 1e6], "unit": unit, "note": note}

    @registry.control(
        "scent",
        size=slider(100, 500, 0.01, "m", "The side of its square"),
        height=slider(0, 100, 0, "m", "At 0 it is flat, and lies on every storey"),
        cell=slider(1, 5, 0.001, "m", "The spacing of its grid"),
        spread=slider(0.5, 10, 0, "m²/s", "How fast it diffuses"),
        half_life=slider(20, 120, 0.001, "s", "The time in which half of it fades"),
    )
    def scent(call: Call) -> None:
        """A smell that spreads and fades, on a grid round the entity."""
        rates = call.get("spread"), call.get("half_life")
        for entity, spread, half_life in zip(call.entities.tolist(), *rates, strict=True):
            call.world.scents.spread(entity, _grid_layout(call.world, entity), spread, half_life)

    @registry.action("leave_scent", scent="entity", per_second="number")
    def leave_scent(call: Call, scents: Ints, per_second: Floats) -> None:
        """Adds to a scent where the caller is, for one tick."""
        for entity, names_it in _by_scent(call, scents):
            amounts = np.maximum(per_second[names_it], 0) * call.dt
            call.world.scents.leave(entity, call.position[names_it], amounts)

    @registry.sense("smell", "number", scent="entity")
    def smell_here(call: Call, scents: Ints) -> Floats:
        """The amount of a scent here or at a point: per square metre, or per cubic one if it has a height."""
        return smell(call, scents, call.position)

    @registry.sense("smell", "number", scent="entity", point="vector")
    def smell(call: Call, scents: Ints, point: Floats) -> Floats:
        """The amount of a scent here or at a point: per square metre, or per cubic one if it has a height."""
        found = np.zeros(call.count)
        for entity, names_it in _by_scent(call, scents):
            found[names_it] = call.world.scents.at(entity, _grid_layout(call.world, entity), point[names_it])
        return found

    @registry.sense("smell_direction", "vector", scent="entity")
    def smell_direction(call: Call, scents: Ints) -> Floats:
        """The direction in which a scent grows stronger, of length 1; zero where there is none."""
        steps = call.world.snapshot.column("cell")[scents, None, None] * np.eye(3) / 2
        ahead, behind = (
            np.column_stack([smell(call, scents, call.position + side * steps[:, axis]) for axis in range(3)])
            for side in (1, -1)
        )
        return unit((ahead - behind) / np.maximum((ahead + behind).max(axis=1, keepdims=True), 1e-12))


def _by_scent(call: Call, scents: Ints) -> Iterator[tuple[int, Bools]]:
    """Yields each distinct scent entity, with a mask of the callers that name it."""
    for entity in np.unique(scents).tolist():
        if entity not in call.world.entity_index.groups["scent"]:
            raise RefusedActionError('this is no scent. Name an entity of the kind "scent".')
        yield entity, scents == entity


def _grid_layout(world: World, entity: int) -> ScentGrid:
    sizes = (float(world.snapshot.column(name)[entity]) for name in ("size", "height", "cell"))
    return ScentGrid(world.static_entities.position[entity], *sizes)
