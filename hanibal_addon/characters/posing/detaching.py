"""Cuts the copy of a character loose from the scene: from its parent, its actions and what it follows."""

from collections.abc import Collection
from contextlib import suppress

from bpy.types import Object, PoseBone
from mathutils import Matrix

from ...blender.attachments import constraint_attachments, deformers_of, modifier_helpers
from ...blender.keyframes import animated_field, playing_curves
from ...blender.stubs import pose_bones
from ...evaluation.scratch_scene import ScratchScene
from ...properties.character_parts import main_armature
from .constraints import remove_object_constraints
from .copier import clear_actions

_FAR = 1000  # Blender's units


def detach(
    scratch: ScratchScene, parts: list[Object], root: Object, frame: int, constrained: Collection[Object]
) -> None:
    """Freezes the parts as at `frame`, and parents them to `root`. The `constrained` keep constraints."""
    scratch.go_to(frame)
    new_parents: dict[Object, tuple[Object, Matrix]] = {}
    bases: list[tuple[Object | PoseBone, Matrix]] = []
    to_free = []
    for part in parts:
        evaluated = scratch.evaluated(part)
        _freeze_keyed_settings(part, evaluated)
        bases.append((part, evaluated.matrix_basis.copy()))
        if part.pose and part.animation_data:
            bones = zip(pose_bones(part), pose_bones(evaluated), strict=True)
            bases += [(bone, posed.matrix_basis.copy()) for bone, posed in bones]
        outer = evaluated.matrix_world @ evaluated.matrix_basis.inverted_safe()
        if part.parent_type == "BONE" and part.parent not in parts and _stands_by_itself(evaluated):
            outer = Matrix()
        if part in constrained:
            if part.parent not in parts:
                parent = evaluated.parent
                outer = parent.matrix_world @ part.matrix_parent_inverse if parent else Matrix()
                new_parents[part] = root, outer
            continue
        if carrier := _carrier_of(part, parts, new_parents):
            new_parents[part] = carrier, scratch.evaluated(carrier).matrix_world.inverted_safe() @ outer
        elif part.parent not in parts:
            new_parents[part] = root, outer
        # What places the character in its scene, such as a path or a vehicle, must not place its agents.
        is_outermost = part.parent not in parts
        if part.constraints and (is_outermost or (part in new_parents and constraint_attachments(part))):
            to_free.append(part)
    for part in to_free:
        remove_object_constraints(part)
    for part in parts:
        part.delta_location, part.delta_rotation_euler, part.delta_scale = (0, 0, 0), (0, 0, 0), (1, 1, 1)
        part.delta_rotation_quaternion = (1, 0, 0, 0)
        clear_actions(part)
    for owner, basis in bases:
        owner.matrix_basis = basis
    for part, (new_parent, matrix) in new_parents.items():
        part.parent, part.parent_type = new_parent, "OBJECT"
        part.matrix_parent_inverse = matrix
    children = [part for part in parts if part.parent == root and part not in constrained]
    if len(children) == 1:
        _bring_near_origin(children[0])
    scratch.go_to(0)


def _stands_by_itself(part: Object) -> bool:
    """Tells whether a part on a mount's bone is better placed by its own transform than by that bone's.

    Parenting leaves that transform as it was, unless the part was then stood up against the bone's axes.
    """
    if part.matrix_parent_inverse != Matrix():
        return True
    # Some importers leave a rig with its Y axis up.
    axes = (matrix.to_quaternion().to_matrix() for matrix in (part.matrix_basis, part.matrix_world))
    own, on_bone = (max(each[2][2], 0.9 * each[2][1]) for each in axes)
    return own > on_bone


def _freeze_keyed_settings(part: Object, evaluated: Object) -> None:
    """Gives a part the evaluated values of its keyed settings, such as a switch between IK and FK."""
    for path in {curve.data_path for curve in playing_curves(part)}:
        field = None if path.startswith(("hide_", "hanibal")) else animated_field(part, path)
        # A path may lead on into data that the copy shares with the artist's character.
        if field and field[0].id_data == part:
            with suppress(ValueError, AttributeError):  # The setting is gone, or cannot be set.
                if path.endswith("]"):
                    field[0][field[1]] = evaluated.path_resolve(path)
                else:
                    setattr(*field, evaluated.path_resolve(path))


def _carrier_of(
    part: Object, parts: list[Object], new_parents: dict[Object, tuple[Object, Matrix]]
) -> Object | None:
    """Returns the part that another must go along with although it does not hang from it, or None.

    That is the rig of a skinned mesh, the surface that something is bound to, or the character as a whole.
    """

    def is_below(obj: Object, ancestor: Object) -> bool:
        parent = new_parents[obj][0] if obj in new_parents else obj.parent
        return obj == ancestor or (parent is not None and is_below(parent, ancestor))

    carrier = part.find_armature() if part.type == "MESH" else None
    if carrier not in parts and part.parent not in parts and part != parts[0]:
        bound = [each for each in deformers_of(part) if each in parts]
        if bound or any(part in modifier_helpers(each) for each in parts):
            carrier = next((each for each in bound if each.type == "MESH"), main_armature(parts) or parts[0])
    is_apart = carrier and carrier in parts and not (is_below(part, carrier) or is_below(carrier, part))
    return carrier if is_apart else None


def _bring_near_origin(part: Object) -> None:
    """Moves a far-off part to the origin, as 32 bits would blur its poses and all its agents' frames."""
    outer = part.matrix_parent_inverse.copy()
    if max(outer.translation.length, part.location.length) > _FAR:
        part.location = outer.translation = (0, 0, 0)
        part.matrix_parent_inverse = outer
