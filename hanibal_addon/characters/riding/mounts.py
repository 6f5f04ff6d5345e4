"""What an emitter rides, whether its field says so or its parenting does."""

from typing import NamedTuple

from bpy.types import Object, Scene

from ....sim_core.base.errors import HanibalError, suggest_name
from ...blender.bake_marks import part_id_of
from ...blender.object_validity import require_present
from ...properties.access import characters_of, objects_with_role, role_of, settings_of
from ...properties.character_parts import main_armature, parts_of


class Ridden(NamedTuple):
    """What an emitter's agents ride: an emitter's agents, a character, or any other object."""

    obj: Object
    bone: str = ""
    number: int | None = None  # the birth number of the one agent that is ridden

    @property
    def characters(self) -> list[Object]:
        """The characters that it may be."""
        if role_of(self.obj) != "EMITTER":
            return [self.obj] * (role_of(self.obj) == "CHARACTER")
        return list(bodies_of(self.obj))

    @property
    def bones(self) -> list[list[str]]:
        """The names of the bones of each thing that it may be."""
        if role_of(self.obj) in ("EMITTER", "CHARACTER"):
            return [_bone_names(main_armature(parts_of(each))) for each in self.characters]
        return [_bone_names(self.obj)]


def ridden_by(obj: Object) -> Ridden | None:
    """Returns what an emitter rides. To parent it or its character to a mount is as good as its field."""
    emitter = settings_of(obj).emitter
    if emitter.rides:
        return _resolved(emitter.rides, emitter.bone, obj)
    for child in (obj, *characters_of(emitter)):
        if not child.parent:
            continue
        bone = child.parent_bone if child.parent_type == "BONE" else ""
        ridden = _resolved(child.parent, bone, obj)
        if ridden.number is not None:
            return ridden
        if role_of(ridden.obj) == "CHARACTER" and ridden.obj not in characters_of(emitter):
            others = (each for each in _emitters_beside(obj) if each != obj)
            herds = (each for each in others if ridden.obj in characters_of(settings_of(each).emitter))
            return ridden._replace(obj=next(herds, ridden.obj))
        # An emitter that streams from a bone only moves with it.
        streams = emitter.use_rate or emitter.use_start_frame or emitter.placement == "SPAWNED"
        if bone and not (child == obj and streams) and role_of(ridden.obj) != "CHARACTER":
            return ridden
    return None


def checked_ride(obj: Object) -> Ridden | None:
    """Returns what an emitter rides. Raises for a ring of riders, a missing object or a missing bone."""
    chain, ridden = [obj], ridden_by(obj)
    if not ridden:
        return None
    if role_of(ridden.obj) != "CHARACTER":
        require_present(ridden.obj, "Rides")
    below: Ridden | None = ridden
    while below and role_of(below.obj) == "EMITTER":
        if below.obj in chain:
            ring = " rides ".join(f'"{each.name}"' for each in (*chain[chain.index(below.obj) :], below.obj))
            raise HanibalError(
                f"there is a ring of attachments, in which {ring}. Clear Rides on one of them."
            )
        chain.append(below.obj)
        below = ridden_by(below.obj)
    check_bone(ridden)
    return ridden


def check_bone(ridden: Ridden) -> None:
    """Raises if what is ridden lacks the bone that is named."""
    for bones in ridden.bones or [[]] if ridden.bone else ():
        if ridden.bone not in bones:
            advice = suggest_name(ridden.bone, bones) if bones else "Clear its Bone."
            raise HanibalError(f'"{ridden.obj.name}" has no bone "{ridden.bone}" to ride on. {advice}')


def paired_mount(obj: Object) -> Object | None:
    """Returns the character that an emitter emits under each of its own agents, or None."""
    ridden = ridden_by(obj)
    return ridden.obj if ridden and role_of(ridden.obj) == "CHARACTER" else None


def bodies_of(obj: Object) -> dict[Object, float]:
    """Returns the characters of the agents that are named for an emitter: of pairs, the mounts."""
    mount = paired_mount(obj)
    return {mount: 1.0} if mount else characters_of(settings_of(obj).emitter)


def cast_of(obj: Object) -> list[Object]:
    """Returns all the characters that an emitter emits, including the mount of its pairs."""
    return list(dict.fromkeys([*characters_of(settings_of(obj).emitter), *filter(None, [paired_mount(obj)])]))


def rides_agents(obj: Object) -> bool:
    """Tells whether an emitter's agents are born on those of another, and so need no placement."""
    ridden = ridden_by(obj)
    return bool(ridden and role_of(ridden.obj) == "EMITTER")


def _resolved(target: Object, bone: str, emitter: Object) -> Ridden:
    """Returns what is meant by an object: a baked agent stands for itself, and a part for its character."""
    if part := part_id_of(target):
        for each in _emitters_beside(emitter):
            if settings_of(each).emitter.random_id == part.emitter:
                return Ridden(each, bone, part.number)
    owner: Object | None = target
    while owner and role_of(owner) in ("NONE", "RIDER_MARK"):
        owner = owner.parent
    if owner and role_of(owner) == "CHARACTER":
        return Ridden(owner, bone)
    return Ridden((target.find_armature() if role_of(target) == "NONE" else None) or target, bone)


def _emitters_beside(obj: Object) -> list[Object]:
    scenes: tuple[Scene, ...] = tuple(obj.users_scene)
    return objects_with_role(scenes[0], "EMITTER") if scenes else []


def _bone_names(rig: Object | None) -> list[str]:
    return list(rig.pose.bones.keys()) if rig and rig.pose else []
