"""Reads an object's render settings, and hashes the meshes and other data that a bake made for agents."""

import zlib
from collections.abc import Set
from operator import attrgetter
from typing import Any, cast

import bpy
from bpy.types import ID, Object

from ...blender.bake_marks import is_baked
from ...blender.geometry import ATTRIBUTE_LAYOUTS, read_array
from ...blender.stubs import mesh_data, not_none
from ...evaluation import bulk_checksums
from ...evaluation.checksums import Checksum

_OPTIONAL_FIELDS = (
    *("lightgroup", "light_linking.receiver_collection", "light_linking.blocker_collection"),
    *("hide_probe_volume", "hide_probe_sphere", "hide_probe_plane", "visible_raycast"),
    *(f"shadow_terminator_{kind}_offset" for kind in ("normal", "geometry", "shading")),
    *("add_rest_position_attribute", "show_only_shape_key", "show_instancer_for_render"),
    *("lineart.usage", "lineart.use_crease_override", "lineart.use_intersection_priority_override"),
    "parent_bone_head_tail_factor",
)
_IN_THIS_VERSION = [name for name in _OPTIONAL_FIELDS if name.split(".")[0] in Object.bl_rna.properties]
_read_object = attrgetter(*_IN_THIS_VERSION)
# The settings that point to data. All others are plain values.
LIGHT_LINKS = [name for name in _IN_THIS_VERSION if name.startswith("light_linking")]
# Other versions of Blender keep these outside the attributes, or under other names.
_NEW_ATTRIBUTES = ("custom_normal", "uv_seam", "freestyle_")


class RenderSettingsReader:
    """Reads, by name, those of an object's settings that some versions of Blender lack."""

    def __init__(self) -> None:
        cycles: Any = Object.bl_rna.properties.get("cycles")
        fields = cycles.fixed_type.properties[2:] if cycles else ()
        self._cycles_defaults = {f"cycles.{field.identifier}": field.default for field in fields}

    def read(self, obj: Object, animated: Set[str]) -> dict[str, object]:
        """Returns the settings, without those whose paths are `animated`."""
        settings = dict(self._cycles_defaults)
        # Reading the settings of an object that has none would create them.
        if settings and obj.is_property_set("cycles"):
            settings.update(zip(list(settings), attrgetter(*settings)(obj), strict=True))
        settings.update(zip(_IN_THIS_VERSION, _read_object(obj), strict=True))
        settings["force field"] = obj.field.type if obj.field else "NONE"
        settings["rigid body constraint"] = bool(obj.rigid_body_constraint)
        for name in settings.keys() & animated:
            del settings[name]
        return settings


def mesh_details(obj: Object) -> dict[str, object]:
    """Returns checksums of a mesh's weights, UV maps, colours and other attributes, and of its shape keys."""
    mesh, details = mesh_data(obj), {}
    for attribute in mesh.attributes:
        name = attribute.name
        if attribute.data_type in ATTRIBUTE_LAYOUTS and (name == ".corner_vert" or not name.startswith(".")):
            values = read_array(cast(Any, attribute).data, *ATTRIBUTE_LAYOUTS[attribute.data_type])
            # Edit Mode drops attributes such as sharp edges while they are all zero.
            if values.any() or attribute.data_type not in ("BOOLEAN", "INT"):
                details[f"attribute {name}"] = zlib.crc32(values.tobytes())
    names = [name for name in details if not name.removeprefix("attribute ").startswith(_NEW_ATTRIBUTES)]
    blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    shapes = [(key.name, key.slider_min, key.slider_max, not_none(key.relative_key).name) for key in blocks]
    return details | {
        "attributes": ascii(sorted(names)),
        "rendered UV map": next((layer.name for layer in mesh.uv_layers if layer.active_render), None),
        "custom normals": mesh.has_custom_normals,
        "shape keys": zlib.crc32(ascii(shapes).encode()),
        "weights": bulk_checksums.weights_checksum(mesh) if obj.vertex_groups else 0,
    }


class BakedDataChecksum(Checksum):
    """A checksum of a material, a node tree, a curve or other data that a bake has copied for one agent.

    Names do not count, since a bake gives them last. The artist's data that it refers to is in `referred`.
    """

    def __init__(self, data: ID) -> None:
        super().__init__()
        self.referred: list[ID] = []
        self.refer_to(data)

    def refer_to(self, data: ID) -> str:
        """Returns a data-block's type. Hashes it if the bake made it, or else lists it in `referred`."""
        is_from_bake = data.is_embedded_data or (is_baked(data) and not isinstance(data, Object))
        if not (is_from_bake or isinstance(data, bpy.types.Key)):
            self.referred.append(data)
        elif data not in self._seen and not isinstance(data, (*bulk_checksums.KINDS, bpy.types.Key)):
            self._seen.add(data)
            animation = self._animation_values(data)
            content = self._node_values(data) if isinstance(data, bpy.types.NodeTree) else self.values(data)
            self.add(animation, content, bulk_checksums.points_checksum(data))
        return data.id_type
