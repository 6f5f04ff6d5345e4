"""Compares agents with their character, in a clip that the character itself does not play during the bake."""

import bpy
import numpy as np
from mathutils import Matrix

from hanibal.hanibal_addon import api

from .blender import evaluated, go_to, rig_of
from .rigs import bake_with, keyed, play

END = 8  # the clip's last frame


def bend(more=None):
    """A clip of the sample human in which its left knee, its right arm and its head turn, and then stay.

    `more` gives the first and last values of other channels.
    """
    turns = {"shin.L": 0.5, "upper_arm.R": 0.4, "forearm.R": 0.5, "head": 0.3}
    ends = {
        (f'pose.bones["{bone}"].rotation_quaternion', index): values
        for bone, turn in turns.items()
        for index, values in enumerate([(1, np.cos(turn)), (0, np.sin(turn)), (0, 0), (0, 0)])
    }
    channels = {key: (first, last, last) for key, (first, last) in (ends | (more or {})).items()}
    return keyed("Bend", (0, END - 2, END), channels)


def bake_bending(rig, action, height=None):
    """Bakes two agents that play the clip once, in place."""
    api.add_character(rig, height, lock_feet=False)
    api.set_clip(rig, action, role="none", play="once", motion="in place")
    return bake_with(rig, 'clip = "Bend"', frames=END + 12)


def part_of(top, name):
    """An agent's copy of the object of that name."""
    found = [obj for obj in top.children_recursive if obj.name == f"{top.name} {name}"]
    assert found, f"{top.name} has no {name}"
    return found[0]


def points_of(obj, rig):
    """The points of all that an object draws on this frame, its instances included, in a rig's space."""
    space, found = evaluated(rig).matrix_world.inverted(), []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if (each.parent if each.is_instance else each.object).original == obj:
            data, matrix = each.object.data, space @ Matrix(each.matrix_world)
            if hasattr(data, "attributes") and "position" in data.attributes:
                found += [(matrix @ point.vector)[:] for point in data.attributes["position"].data]
    return np.array(found)


def bent_and_at_rest(rig, action, read):
    """Returns what `read` gives for the character at the clip's end and at its start, where it is left."""
    play(rig, action)
    found = []
    for frame in (END, 0):
        go_to(frame)
        found.append(read())
    rig.animation_data.action = None
    return found


def on_agents(agents, name, read):
    """Returns `read(part, rig)` for each agent, once the clip has ended."""
    go_to(END + 10)
    return [read(part_of(top, name), rig_of(top)) for top in agents]
