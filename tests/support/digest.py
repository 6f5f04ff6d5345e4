"""What a file holds, as plain values that can be compared."""

import bpy

from hanibal.hanibal_addon.blender import versions


def every_name():
    """In every collection of `bpy.data`."""
    kinds = [field.identifier for field in bpy.data.bl_rna.properties if field.type == "COLLECTION"]
    return {f"{kind}/{data.name}" for kind in kinds if kind != "all_ids" for data in getattr(bpy.data, kind)}


def digest():
    """Names, objects, keys, brains, markers, the selection, and all of the add-on's settings."""
    found = {
        name: True for name in every_name() if not name.startswith(("screens/", "brushes/", "libraries/"))
    }
    for obj in bpy.data.objects:
        animation = obj.animation_data
        found[f"object {obj.name}"] = _values(
            obj.parent, obj.data, obj.mode, obj.select_get(), obj.users_collection, _settings(obj),
            animation and [animation.action, *(track.name for track in animation.nla_tracks)],
            None if animation else (obj.location, obj.rotation_euler, obj.scale),
            sorted(set(obj.keys()) - {"hanibal", "cycles"}),
        )  # fmt: skip
    for action in bpy.data.actions:
        curves = [curve for _, own in versions.curves_by_slot(action) for curve in own]
        found[f"action {action.name}"] = [
            (each.data_path, each.range()[:], each.evaluate(2)) for each in curves
        ]
    for collection in bpy.data.collections:
        found[f"collection {collection.name}"] = _values(collection.children, collection.hide_viewport)
    for material in bpy.data.materials:
        found[f"material {material.name}"] = material.node_tree and sorted(material.node_tree.nodes.keys())
    for tree in bpy.data.node_groups:
        links = sorted((link.from_node.name, link.to_node.name) for link in tree.links)
        found[f"tree {tree.name}"] = _values(
            _settings(tree), links, tree.nodes.active and tree.nodes.active.name
        )
        for node in tree.nodes if tree.bl_idname == "HanibalBrain" else ():
            sockets = list(map(_settings, (*node.inputs, *node.outputs)))
            found[f"node {tree.name} {node.name}"] = _values(
                node.location, node.select, _settings(node), sockets
            )
    for scene in bpy.data.scenes:
        markers = [(each.name, each.frame, _settings(each)) for each in scene.timeline_markers]
        active = scene.view_layers[0].objects.active
        found[f"scene {scene.name}"] = _values(_settings(scene), markers, scene.frame_end, active)
    return found


def changes_since(before):
    now = digest()
    pairs = {key: (before.get(key), now.get(key)) for key in before.keys() | now.keys()}
    return {key: (old, new) for key, (old, new) in pairs.items() if old != new}


def _settings(owner):
    """Looking at a group creates it, so what is as by default is left out."""
    found = {}
    for field in owner.bl_rna.properties:
        is_ours = field.is_runtime and not field.identifier.startswith("cycles")
        is_menu = field.type == "ENUM" and not field.enum_items  # It stands for another field.
        if is_ours and not (is_menu or field.is_skip_save) and owner.is_property_set(field.identifier):
            value = getattr(owner, field.identifier)
            if field.type == "COLLECTION":
                value = [(each.name, _settings(each), _plain(each.get("value"))) for each in value]
            elif isinstance(value, bpy.types.PropertyGroup):
                value = _settings(value)
            found |= (
                {}
                if value in ([], {}, None, getattr(field, "default", None))
                else {field.identifier: _plain(value)}
            )
    return found


def _values(*values):
    return _plain(values)


def _plain(value):
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, str | dict) or not hasattr(value, "__len__"):
        return value
    return list(map(_plain, value))
