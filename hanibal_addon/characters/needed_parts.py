"""Tells which of a character's objects an agent needs, and frees the others from carrying children."""

from collections import defaultdict
from collections.abc import Collection

from bpy.types import Object

from ..blender.geometry import is_bare_empty
from ..blender.keyframes import driver_curves
from ..blender.stubs import mesh_data
from ..properties.character_parts import RENDERED_TYPES, main_armature
from .agent_template import AgentTemplate
from .clips import has_word
from .posing.copier import parts_used_by

# What says where an object hangs. Older versions of Blender lack the last.
PARENT_FIELDS = [
    name
    for name in ("parent", "parent_type", "parent_bone", "parent_bone_head_tail_factor")
    if name in Object.bl_rna.properties
]
_SOCKET_WORDS = "socket attach attachment mount slot anchor grip holster muzzle"
_PHYSICS = ("COLLISION", "FLUID", "DYNAMIC_PAINT")


class NeededParts:
    """The parts of a template that matter in themselves, and the parts that each of those depends on."""

    def __init__(self, template: AgentTemplate) -> None:
        """Gives the children of each wrapper to its parent. Every part of the template stays where it is."""
        parts, keyed = template.parts, _keyed_paths(template)
        self._uses, listed = parts_used_by(parts), _listed_parts(template)
        self._wanted = {
            index
            for index, (part, name) in enumerate(zip(parts, template.part_names, strict=True))
            if index in listed or _matters(part, name, keyed.get(index, ()))
        }
        if rig := main_armature(parts):
            self._wanted.add(parts.index(rig))
        self._wanted = self._wanted or set(range(len(parts)))
        used = set().union(*self._uses)
        for index, part in enumerate(parts):
            if not (index in self._wanted or index in used or index in keyed):
                _bypass(part, [child for child in parts if child.parent == part])
        for part, uses in zip(parts, self._uses, strict=True):
            uses.update([parts.index(part.parent)] if part.parent in parts else [])
        # These show in every agent, and neither a clip nor another part knows them.
        options = (option.parts for group in template.variation.groups.values() for option in group)
        self.plain = self._wanted.difference(keyed, *self._uses, *options)

    def needed(self, left_out: Collection[int] = (), tied: Collection[int] = ()) -> set[int]:
        """Returns the parts of an agent that has not drawn those `left_out`, and has ties to those `tied`."""
        found, waiting = set(), [*self._wanted, *tied]
        while waiting:
            if (index := waiting.pop()) not in found and index not in left_out:
                found.add(index)
                waiting += self._uses[index]
        return found


def is_socket_name(name: str) -> bool:
    """Tells whether a name says that an empty or a bone is there for the artist to hang props from."""
    return has_word(name, _SOCKET_WORDS)


def has_physics(part: Object) -> bool:
    """Tells whether an object takes part in a simulation of Blender's, which it does even while hidden."""
    is_field = part.field and part.field.type != "NONE"
    is_obstacle = any(modifier.type in _PHYSICS for modifier in part.modifiers)
    return bool(is_field or is_obstacle or part.rigid_body or part.rigid_body_constraint)


def _matters(part: Object, name: str, keyed_paths: Collection[str]) -> bool:
    """Tells whether a part can ever show or act on the scene, or is a socket for the artist's props."""
    if has_physics(part) or (part.parent and part.parent.instance_type in ("VERTS", "FACES")):
        return True
    if is_bare_empty(part):
        return is_socket_name(name)
    # A hidden metaball may be the one whose name makes the others a family.
    if part.type not in RENDERED_TYPES - {"LIGHT", "META"}:
        return part.type not in ("ARMATURE", "LATTICE")
    if part.type == "MESH" and not (mesh_data(part).vertices or part.modifiers):
        return False
    animated = {*keyed_paths, *(curve.data_path for curve in driver_curves(part))}
    return not part.hide_render or "hide_render" in animated


def _keyed_paths(template: AgentTemplate) -> dict[int, set[str]]:
    """Returns, for each part that the clips move, the data paths that they key. A vehicle's joints count."""
    paths: dict[int, set[str]] = defaultdict(set)
    paths.update({joint.part: {"rotation_euler"} for joint in template.joints if template.chassis})
    for clip in template.clips.values():
        for channel in clip.curves:
            paths[channel.target.part].add(channel.path)
    return dict(paths)


def _listed_parts(template: AgentTemplate) -> set[int]:
    """Returns the parts that agents draw by chance, without what only hangs from those."""
    parts, listed = template.parts, set()
    for option in (option for group in template.variation.groups.values() for option in group):
        family = {parts[index] for index in option.parts}
        listed |= {index for index in option.parts if parts[index].parent not in family}
    return listed


def _bypass(wrapper: Object, children: list[Object]) -> None:
    """Moves a still object's children to its parent, with its transform in their inverse matrices."""
    if wrapper.type not in ("EMPTY", "MESH") or wrapper.constraints or driver_curves(wrapper):
        return
    # The outermost parts of a double get their parent later, which would reset those matrices.
    if wrapper.parent is None or wrapper.parent_type not in ("OBJECT", "BONE"):
        return
    for child in (child for child in children if child.parent_type == "OBJECT"):
        inverse = wrapper.matrix_parent_inverse @ wrapper.matrix_basis @ child.matrix_parent_inverse
        for name in PARENT_FIELDS:
            setattr(child, name, getattr(wrapper, name))
        child.matrix_parent_inverse = inverse
