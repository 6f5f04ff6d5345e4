"""Columns in which controls, directions, bodies and senses keep track of each agent.

No property's name has a space.
"""

from ..base.columns import column_for, name_in
from ..base.values import Type
from ..scene.bodies_and_senses import WALKER
from ..scene.body_sizes import has_spines
from ..scene.controls import Guide, SampleMap, Zone
from ..scene.model import Scene
from ..scene.sub_brains import body_of, has_goals, senses_of

# Each index is kept as one more, so that 0 is none.
TASK, NEXT_TASK, OWN_STATE, OWN_ERRAND = "its task", "its next task", "its own state", "its own errand"
OWN_GOAL = column_for("its own goal", Type.ENTITY)
OFFSET = column_for("its offset", Type.VECTOR)  # from what it is bound to

# Of a scene that has any body but the walker's. The two speeds are upwards, and the last two last a tick.
ALOFT = column_for("is aloft", Type.BOOLEAN)
CLIMB, PITCH, ROLL, EFFORT = "its climb", "its pitch", "its roll", "its effort"
WISHED_CLIMB, LANDING = "its wished climb", "its landing"  # the second is 1 to land, and -1 to take off

# Of a scene that has long bodies: how many radii the spine reaches back and ahead. See bodies.py.
SPINE = "its spine behind", "its spine ahead"

# Of a scene that has characters: the radius of one that is squeezed into its seat, or 0. See emitters/tight_seating.py.
FULL_RADIUS = "its full radius"

IS_DEFEATED = column_for("is defeated", Type.BOOLEAN)  # of a scene that has a goal brain

# For each memory: of whom, where that was, and (when, for how many seconds it was sensed).
MEMORIES = [
    (
        column_for(f"memory {slot}", Type.ENTITY),
        column_for(f"memory {slot} place", Type.VECTOR),
        column_for(f"memory {slot} times", Type.VECTOR),
    )
    for slot in range(6)
]


def trace_of(name: str) -> str:
    """A vector that the debugger draws."""
    return column_for(f"trace {name}", Type.VECTOR)


def traced_in(column: str) -> str | None:
    return name_in(column).removeprefix("trace ") if column.startswith("trace ") else None


def mind_traces(width: int) -> list[str]:
    """The debugger's copy of the mind, three columns in each."""
    return [trace_of(f"of mind {part}") for part in range(-(-width // 3))]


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
    roots = {emitter.brain for emitter in scene.emitters}
    if any(body_of(scene.brains, root) != WALKER for root in roots):
        columns += [ALOFT, CLIMB, PITCH, ROLL, EFFORT, WISHED_CLIMB, LANDING]
    columns += SPINE * has_spines(scene)
    columns += [FULL_RADIUS] * any(emitter.characters for emitter in scene.emitters)
    if any("memory" in senses_of(scene.brains, root) for root in roots):
        columns += [column for memory in MEMORIES for column in memory]
    columns += [IS_DEFEATED] * any(has_goals(scene.brains, root) for root in roots)
    columns += [directed_by(index) for index, each in enumerate(scene.directions) if each.level != "task"]
    if any(direction.level == "task" for direction in scene.directions):
        columns += [TASK, NEXT_TASK, OWN_STATE, OWN_ERRAND, OWN_GOAL]
    return columns + [OFFSET] * any(direction.bind for direction in scene.directions)
