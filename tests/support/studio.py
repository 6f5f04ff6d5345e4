"""A small shot in which everything refers to something, and ways of bringing it into other files."""

import bpy
import numpy as np

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.scene_file.common.text import write_document

from .shots import box

_GUARD = {
    "properties": {"post": {"type": "entity", "default": "Bell"}, "side": "Bell", "heat": 0},
    "state": {
        "watch": {
            "perform": [
                'heat = red("Heat") + "crier".alarm + distance(post)',
                'if side == "Bell" and post == "Bell" and count("West", 50) > 0:',
                '    seek(nearest("West"), random(0.5, 1.5))',
            ],
            "transition": [{"to": "call", "when": ["chance(3)", '"Bell".rung > 0']}],
        },
        "call": {"brain": "crier", "transition": [{"to": "watch"}]},
    },
}
_CRIER = {
    "shared": {"alarm": 0},
    "state": {
        "cry": {"perform": "brain.alarm += 1", "transition": [{"to": "done", "when": "wait(0.1, 0.4)"}]},
        "done": {"stop": True},
    },
}
EMITTERS = ["West", "Guards", "Late", "Sign"]
SET_UP = {
    "frames": 40,
    "record": ["heat"],
    "brain": {"guard": _GUARD, "crier": _CRIER},
    "emitter": [
        {"name": "West", "brain": "pedestrian", "polygon": box(-2, -2, 0, 2), "count": 4, "goal": "Kiosk"},
        {"name": "Guards", "brain": "guard", "points": [[3, 5], [5, 5]], "face": "Bell"},
        {"name": "Late", "brain": "idle", "count": 0},
        {"name": "Sign", "brain": "idle", "sample_map": "Logo"},
    ],
    "target": [
        {"name": "Kiosk", "position": [0, 0], "radius": 2, "next": "East", "wait": {"min": 0, "max": 0.5}},
        {"name": "East", "position": [9, 0], "radius": 1},
    ],
    "entity": [
        {
            "name": "Bell",
            "position": [4, 8],
            "properties": {"rung": 0},
            "perform": [
                'if rung < 2 and chance(5):\n    rung += 1\n    spawn("Late", position + vector(rung, 0))'
            ],
        }
    ],
    "obstacle": [
        {"name": "Post", "center": [1.5, 0.3], "radius": 0.3, "heeded_by": "West"},
        {"name": "Wall", "wall": [[-3, 2.5], [2, 2.5]]},
    ],
    "map": [{"name": "Heat", "image": [[0, 1]], "position": [4, 5], "scale": 8}],
    "sample_map": [{"name": "Logo", "image": [[1]], "position": [-6, 6], "scale": 2, "count": 2}],
    "zone": [{"name": "Pit", "effect": "repel", "position": [4, 2], "scale": 2, "heeded_by": "Guards"}],
}
# These belong to the scene, and stay behind when a collection is appended.
CUES = {
    "event": [{"name": "Hurry", "frame": 9, "group": "West", "do": 'speed += 0.01 * distance("Bell")'}],
    "direction": [{"level": "task", "frame": 25, "agents": ["West 0001"], "goal": "East"}],
    "fix": [{"agent": "West 0002", "delay": 3}],
    "outcome": [{"name": "Met", "measure": 'count("Late")', "min": 1}],
}


def imported(folder, document, name="Set-up"):
    write_document(document, folder / f"{name}.json")
    return api.import_scene(folder / f"{name}.json")


def simulated():
    return sim_core.simulate(api.read_scene())


def crowd_in(recording, emitters):
    """Where the agents of these objects are while they are in the shot, and the heat that they feel."""
    numbers = [recording.emitter_names.index(name) for name in emitters]
    columns = np.concatenate([np.flatnonzero(recording.emitter == number) for number in numbers])
    heat = np.nan_to_num(recording.properties["heat"][..., None])
    return (np.concatenate([recording.position, heat], axis=2) * recording.alive[..., None])[:, columns]


def saved_as_library(path):
    """Leaves an empty file with the same timeline."""
    scene = bpy.context.scene
    frames, record = scene.frame_end, scene.hanibal.record
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end, bpy.context.scene.hanibal.record = frames, record
    return path


def brought_in(path, name="Set-up", *, link=False, is_in_scene=True):
    with bpy.data.libraries.load(str(path), link=link) as (_, wanted):
        wanted.collections = [name]
    if is_in_scene:
        bpy.context.scene.collection.children.link(wanted.collections[0])
    return wanted.collections[0]


def move(objects, offset):
    for obj in objects:
        if not obj.parent:
            obj.location = np.add(obj.location, offset)


def delete(obj):
    """As the X key does."""
    with bpy.context.temp_override(selected_objects=[obj]):
        bpy.ops.object.delete()
