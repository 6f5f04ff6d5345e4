"""Cuts the copy of a character loose from the scene: from its parent, its actions and what it follows."""

from collections.abc import Collection
from typing import Any

from mathutils import Matrix

from ...blender.attachments import bindings_of, helpers_of, holds_on
from ...evaluation.scratch_scene import Workbench
from ...properties.sources import rig_among
from .constraints import free_object
from .copier import clear_clips

_FAR = 1000  # Blender's units


def freeze(bench: Workbench, parts: list[Any], top: Any, frame: int, held: Collection[Any]) -> None:
    """Holds the parts as they are at `frame`, and hangs them from `top`. The `held` stay constrained."""
    bench.go_to(frame)
    bases, hung, freed = [], {}, []
    for part in parts:
        seen = bench.evaluated(part)
        bones = (
            zip(part.pose.bones, seen.pose.bones, strict=True) if part.pose and part.animation_data else ()
        )
        bases += [(own, posed.matrix_basis.copy()) for own, posed in ((part, seen), *bones)]
        outer = seen.matrix_world @ seen.matrix_basis.inverted_safe()
        if part in held:
            if part.parent not in parts:
                parent = seen.parent.matrix_world @ part.matrix_parent_inverse if part.parent else Matrix()
                hung[part] = top, parent
            continue
        if carrier := _carrier_of(part, parts, hung):
            hung[part] = carrier, bench.evaluated(carrier).matrix_world.inverted_safe() @ outer
        elif part.parent not in parts:
            hung[part] = top, outer
        # What places the character in its scene, such as a path or a vehicle, must not place its agents.
        if part.constraints and (part.parent not in parts or (part in hung and holds_on(part))):
            freed.append(part)
    for part in freed:
        free_object(part)
    for part in parts:
        part.delta_location, part.delta_rotation_euler, part.delta_scale = (0, 0, 0), (0, 0, 0), (1, 1, 1)
        part.delta_rotation_quaternion = (1, 0, 0, 0)
        clear_clips(part)
    for owner, basis in bases:
        owner.matrix_basis = basis
    for part, (parent, matrix) in hung.items():
        part.parent, part.parent_type = parent, "OBJECT"
        part.matrix_parent_inverse = matrix
    roots = [part for part in parts if part.parent == top and part not in held]
    if len(roots) == 1:
        _bring_near(roots[0])
    bench.go_to(0)


def _carrier_of(part: Any, parts: list[Any], hung: dict[Any, Any]) -> Any:
    """Returns the part that another must go along with although it does not hang from it, or None.

    That is the rig of a skinned mesh, the surface that something is bound to, or the character as a whole.
    """

    def is_below(obj: Any, ancestor: Any) -> bool:
        parent = hung[obj][0] if obj in hung else obj.parent
        return obj == ancestor or (parent is not None and is_below(parent, ancestor))

    carrier = part.find_armature() if part.type == "MESH" else None
    if carrier not in parts and part.parent not in parts and part != parts[0]:
        bound = [each for each in bindings_of(part) if each in parts]
        if bound or any(part in helpers_of(each) for each in parts):
            carrier = next((each for each in bound if each.type == "MESH"), rig_among(parts) or parts[0])
    return carrier if carrier in parts and not (is_below(part, carrier) or is_below(carrier, part)) else None


def _bring_near(root: Any) -> None:
    """Far out, 32 bits would blur its poses, and then every frame of its agents."""
    outer = root.matrix_parent_inverse.copy()
    if max(outer.translation.length, root.location.length) > _FAR:
        root.location = outer.translation = (0, 0, 0)
        root.matrix_parent_inverse = outer
