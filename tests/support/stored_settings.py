"""The add-on's settings in a .blend, as plain values. tests/fixtures/expected/ depends on this form."""

import bpy

_BRAIN = "HanibalBrain"
# These only show what others store.
_DERIVED = {
    "HanibalLines": ("new_line",),
    "HanibalWalking": ("step", "headroom", "detail"),
    "HanibalGoToNode": ("to",),
    "HanibalTransitionSocket": ("to",),
}


def settings_in_file():
    """By owner and path. Only what has been set: the rest has the defaults of `declarations`."""
    found = {}
    for label, owner in _owners():
        if values := dict(_set_in(owner)):
            found[label] = values
    for tree in _brains():
        found[f"links of {tree.name}"] = sorted(
            f"{link.from_node.name}: {link.from_socket.identifier} > {link.to_node.name}"
            for link in tree.links
        )
    return found


def declarations():
    """Each setting that the file's owners can have: its type, its default and a menu's numbers."""
    found = {}
    waiting = [owner.bl_rna for _, owner in _owners()]
    for struct in waiting:
        if struct.identifier not in found:
            found[struct.identifier] = {field.identifier: _declared(field) for field in _fields(struct)}
            waiting += [field.fixed_type for field in _fields(struct) if _is_group(field)]
    return found


def _brains():
    return [tree for tree in bpy.data.node_groups if tree.bl_idname == _BRAIN]


def _owners():
    for scene in bpy.data.scenes:
        yield f"scene {scene.name}", scene.hanibal
        yield from ((f"marker {marker.name}", marker.hanibal) for marker in scene.timeline_markers)
    yield from (
        (f"object {obj.name}", obj.hanibal) for obj in bpy.data.objects if obj.is_property_set("hanibal")
    )
    for tree in _brains():
        yield f"brain {tree.name}", tree
        for node in tree.nodes:
            yield f"brain {tree.name}, node {node.name}", node
            for socket in node.outputs:
                yield f"brain {tree.name}, node {node.name}, socket {socket.identifier}", socket


def _fields(struct):
    own = (field for field in struct.properties if field.is_runtime or _is_row_name(struct, field))
    derived = _DERIVED.get(struct.identifier, ())
    return [field for field in own if field.identifier not in derived and not field.is_skip_save]


def _is_row_name(struct, field):
    return field.identifier == "name" and struct.base and struct.base.identifier == "PropertyGroup"


def _is_group(field):
    kind = getattr(field, "fixed_type", None)
    return bool(kind and kind.base and kind.base.identifier == "PropertyGroup")


def _declared(field):
    if field.type in ("POINTER", "COLLECTION"):
        return [field.type, "group" if _is_group(field) else field.fixed_type.identifier]
    if field.type == "ENUM":
        default = sorted(field.default_flag) if field.is_enum_flag else field.default
        return [field.type, default, {item.identifier: item.value for item in field.enum_items}]
    return [field.type, list(field.default_array) if getattr(field, "is_array", False) else field.default]


def _set_in(group, path=""):
    for field in _fields(group.bl_rna):
        name = field.identifier
        if not group.is_property_set(name):
            continue
        value = getattr(group, name)
        if field.type == "COLLECTION":
            for number, row in enumerate(value):
                yield from _set_in(row, f"{path}{name}[{number}].")
        elif _is_group(field):
            yield from _set_in(value, f"{path}{name}.")
        elif field.type == "POINTER":
            yield path + name, value and value.name
        else:
            is_array = getattr(field, "is_array", False)
            yield path + name, sorted(value) if isinstance(value, set) else list(value) if is_array else value
