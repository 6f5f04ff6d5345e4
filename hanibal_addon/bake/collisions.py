"""Keeps the collisions that the last bake's fixes caused, and marks each with a pin."""

from collections.abc import Iterator, Sequence

from bpy.types import Scene

from ...sim_core.simulation.fixes.collisions import Collision
from ..blender.viewport_aids import remove_viewport_aids
from ..exchange.read.cues import active_fixes
from ..properties.access import settings_of
from ..properties.cues import HanibalCollision, store_agent, stored_agent_name
from .route_check import MAX_PINS, add_pin

_PIN = "collision"
PIN_LIFT = 1.9  # metres: a pin points at the agents' heads, and does not cover them


def store_collisions(scene: Scene, collisions: Sequence[Collision]) -> None:
    """Replaces the stored collisions and their pins."""
    rows, fixes = settings_of(scene).collisions, active_fixes(scene)
    rows.clear()
    remove_viewport_aids(scene, _PIN)
    for collision in collisions:
        row, fix = rows.add(), fixes[collision.fix]
        store_agent(row, fix.emitter, stored_agent_name(fix))
        row.other, row.frame, row.spot = collision.other or "", collision.frame, collision.spot
        row.can_give_way, row.message = collision.can_give_way, collision.message
    for collision in collisions[:MAX_PINS]:
        x, y, z = collision.spot
        add_pin(scene, _PIN, f"Frame {collision.frame}: {collision.other or 'wall'}", (x, y, z + PIN_LIFT))


def standing_collisions(scene: Scene) -> Iterator[tuple[int, HanibalCollision, int]]:
    """Yields each collision whose agent still has a fix, between its own index and that of the fix."""
    settings = settings_of(scene)
    fixes = enumerate(settings.fixes if settings.collisions else ())
    last = {stored_agent_name(fix): index for index, fix in fixes if not fix.is_muted}
    for index, row in enumerate(settings.collisions):
        if (fix := last.get(stored_agent_name(row))) is not None:
            yield index, row, fix
