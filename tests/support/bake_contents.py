"""All that a bake leaves in a file, as plain values, to compare one bake with another."""

import re

import bpy
import numpy as np

from hanibal.hanibal_addon.blender import versions

from .blender import evaluated, go_to
from .digest import every_name

STRIP_FIELDS = (
    *("name", "frame_start", "frame_end", "action_frame_start", "action_frame_end", "repeat", "scale"),
    *("extrapolation", "blend_type", "blend_in", "blend_out", "mute", "use_animated_influence"),
)
POSE_FIELDS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "scale": 3}


def read(items, name, width):
    items.foreach_get(name, values := np.empty(len(items) * width, np.float32))
    return values.tobytes()


def keys_of(curves):
    return [
        (curve.data_path, curve.array_index, read(curve.keyframe_points or curve.sampled_points, "co", 2))
        for curve in curves
    ]


def animation_of(owner):
    animation = owner and owner.animation_data
    if not (animation and (animation.action or animation.nla_tracks)):
        return None
    tracks = [
        (track.name, track.mute, [
            (strip.action.name, [getattr(strip, name) for name in STRIP_FIELDS], keys_of(strip.fcurves))
            for strip in track.strips
        ])
        for track in animation.nla_tracks
    ]  # fmt: skip
    return animation.action and animation.action.name, tracks


def plain(value):
    if hasattr(value, "items"):
        return {key: plain(member) for key, member in value.items()}
    return value.to_list() if hasattr(value, "to_list") else getattr(value, "name", value)


def contents(frames=(2, 9), *, is_exact=False):
    """The scene is evaluated on these frames. Unless `is_exact`, the numbers that Blender gives to copies of
    shared data do not count, and neither does the row of an edit stamp."""
    names = every_name()
    found = {
        "names": sorted(
            name if is_exact or re.match(r"objects/\w", name) else re.sub(r"\.\d{3}", "", name)
            for name in names
        )
    }
    for action in bpy.data.actions:
        curves = (curve for _, own in versions.curves_by_slot(action) for curve in own)
        found[f"action {action.name}"] = action.use_fake_user, hash(tuple(keys_of(curves)))
    for collection in bpy.context.scene.collection.children_recursive:
        found[f"collection {collection.name}"] = sorted(collection.objects.keys()), collection.hide_viewport
    objects = [obj for obj in bpy.context.scene.objects if obj.get("hanibal_baked")]
    for frame in frames:
        go_to(frame)
        for obj in objects:
            pose = [read(obj.pose.bones, *field) for field in POSE_FIELDS.items()] if obj.pose else []
            own = obj.hide_render, obj.hide_viewport, obj.color[:], [row[:] for row in obj.matrix_basis], pose
            posed = None if obj.hide_viewport else evaluated(obj)
            skin = posed and obj.type == "MESH" and read(posed.data.vertices, "co", 3)
            world = posed and [row[:] for row in posed.matrix_world]
            found[f"{obj.name} on {frame}"] = own, world, hash(skin)
    for obj in objects:
        properties = {name: plain(value) for name, value in obj.items() if name not in ("hanibal", "cycles")}
        if "hanibal_stamp" in properties and not is_exact:
            properties["hanibal_stamp"] = properties["hanibal_stamp"].split()[::2]
        found[f"properties of {obj.name}"] = properties
        found[f"animation of {obj.name}"] = (
            animation_of(obj),
            animation_of(getattr(obj.data, "shape_keys", None)),
        )
        modifiers = [
            (each.type, getattr(getattr(each, "object", None), "name", "")) for each in obj.modifiers
        ]
        materials = [slot.name.split(".0")[0] for slot in obj.material_slots]
        found[f"links of {obj.name}"] = obj.parent and obj.parent.name, modifiers, materials
    return found


def differences(first, second):
    return {
        key: (first.get(key), second.get(key)) if key != "names" else set(first[key]) ^ set(second[key])
        for key in sorted(first.keys() | second.keys())
        if first.get(key) != second.get(key)
    }
