"""Images, curves, carriers and brains for directing a crowd in Blender."""

import bpy
import numpy as np

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.scene_file.common.text import write_document

from .blender import evaluated, go_to, places


def image_of(rows, name="Image", **options):
    """Greys or colours, the top row first."""
    values = np.array(rows, np.float32)[::-1]
    values = np.repeat(values[..., None], 3, axis=2) if values.ndim == 2 else values
    image = bpy.data.images.new(name, values.shape[1], values.shape[0], **options)
    image.pixels.foreach_set(np.dstack([values, np.ones(values.shape[:2], np.float32)]).ravel())
    return image


def add_empty(name="Empty", **transform):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    for key, value in transform.items():
        setattr(obj, key, value)
    return obj


def add_curve(points, name="Curve"):
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions, spline = "3D", data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*(*place, 0)[:3], 1)
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def key(obj, path, *pairs):
    for frame, value in pairs:
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)


def handle_roughly(obj, *, is_animated=True):
    """Turns it, under a parent that is unevenly stretched, and that moves, turns and grows."""
    obj.rotation_euler.z += 0.5
    obj.parent = carrier = add_empty("Carrier", location=(1, -1, 0), scale=(1.3, 0.8, 1))
    if is_animated:
        key(carrier, "location", (1, (1, -1, 0)), (60, (-1, 2, 0)))
        key(carrier, "rotation_euler", (1, (0, 0, 0)), (60, (0, 0, 1.2)))
        key(carrier, "scale", (1, (1.3, 0.8, 1)), (60, (0.9, 1.4, 1)))
    return obj


def matrix_on(obj, frame):
    go_to(frame)
    return np.array(evaluated(obj).matrix_world, np.float64)


def in_own_space(obj, frame, points):
    return (np.pad(points, ((0, 0), (0, 1)), constant_values=1) @ np.linalg.inv(matrix_on(obj, frame)).T)[
        :, :3
    ]


def brain_of(tmp_path, perform="", name="b", **properties):
    """With one state."""
    write_document(
        {"properties": properties, "state": {"s": {"perform": perform}}}, tmp_path / f"{name}.toml"
    )
    return api.import_brain(tmp_path / f"{name}.toml")


def lattice(half, step=1.0):
    steps = np.arange(-half, half + 1e-9, step)
    return [(x, y, 0) for x in steps for y in steps]


def simulated():
    return sim_core.simulate(api.read_scene())


def baked_places(*frames):
    """frames x agents x 3, as Blender plays them."""
    api.bake(output="RIGS")
    return places(api.agents(), frames)


def select(*objects):
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]
