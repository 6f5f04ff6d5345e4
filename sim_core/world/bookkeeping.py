"""Columns in which controls and directions keep track of each agent. No property's name has a space."""

from ..scene.controls import Guide, SampleMap, Zone
from ..scene.model import Scene
from ..scene.values import Type
from .columns import column_for

# Each index is kept as one more, so that 0 is none.
TASK, NEXT_TASK, OWN_STATE, OWN_ERRAND = "its task", "its next task", "its own state", "its own errand"
OWN_GOAL = column_for("its own goal", Type.ENTITY)
OFFSET = column_for("its offset", Type.VECTOR)  # from what it is bound to


def directed_by(direction: int) -> str:
    return column_for(f"under direction {direction}", Type.BOOLEAN)


def column_of(control: str) -> str:
    """Whether it is in a zone, its station on a guide, or its point of a sample map."""
    return f"at control {control.encode(errors='replace').hex()}"


def bookkeeping_of(scene: Scene) -> list[str]:
    columns = [
        column_of(control.name)
        for control in scene.controls
        if isinstance(form := control.form, Guide | SampleMap)
        or (isinstance(form, Zone) and (form.enter or form.leave))
    ]
    columns += [directed_by(index) for index, each in enumerate(scene.directions) if each.level != "task"]
    if any(direction.level == "task" for direction in scene.directions):
        columns += [TASK, NEXT_TASK, OWN_STATE, OWN_ERRAND, OWN_GOAL]
    return columns + [OFFSET] * any(direction.bind for direction in scene.directions)
