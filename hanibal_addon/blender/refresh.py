"""Work that follows the artist's edits: checking brains, tidying their trees, updating sliders.

It runs from a timer, since Blender's data cannot be changed while it draws or updates a tree.
"""

from collections.abc import Callable
from typing import Any

import bpy

_DELAY = 0.1  # seconds

# Each says whether it could be done; if not, all are tried again later.
tasks: list[Callable[[], bool]] = []


@bpy.app.handlers.persistent
def request(*_: object) -> None:
    """Runs the tasks after a short delay. Many requests in a row lead to one run."""
    _cancel_timer()
    if tasks and not bpy.app.background:
        bpy.app.timers.register(_run, first_interval=_DELAY, persistent=True)


@bpy.app.handlers.persistent
def start(*_: object) -> None:
    """Refreshes now, and when a window changes scene, which no handler hears of. Call it for each file."""
    stop()
    bus: Any = bpy.msgbus
    bus.subscribe_rna(key=(bpy.types.Window, "scene"), owner=tasks, args=(), notify=request)
    request()


def stop() -> None:
    """Stops listening for changes of scene, and cancels a refresh that is waiting."""
    bpy.msgbus.clear_by_owner(tasks)
    _cancel_timer()


def on_update(owner: object, context: object) -> None:
    """Requests a refresh as a property's `update`, which Blender requires to have two parameters."""
    request()


def _cancel_timer() -> None:
    if bpy.app.timers.is_registered(_run):
        bpy.app.timers.unregister(_run)


def _run() -> float | None:
    """Runs the tasks. If one cannot be done yet, returns the seconds until the timer tries again."""
    return None if all(task() for task in tasks) else 3 * _DELAY
