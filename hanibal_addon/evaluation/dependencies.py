"""Tells from an object's settings, and those of all that it depends on, whether it can change in a shot.

The answers err towards "it can", which costs only the time to sample it.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from ..blender import versions
from ..blender.geometry import column, may_instance
from ..blender.keyframes import animated_paths

# A node of the graph is a data-block with one of these aspects.
_PLACE, _SHAPE, _ALL = "place", "shape", "all"
_Node = tuple[Any, str]

# How the data paths begin that bear on each aspect.
_PATHS: dict[str, tuple[str, ...]] = {
    _PLACE: ("location", "rotation", "scale", "delta_", "constraints", "parent", "rigid_body"),
    _SHAPE: ("modifiers", "pose", "empty_", "particle", "instance", "use_instance", "show_", "active_shape"),
    _ALL: ("",),
}
_SIMULATIONS = {"CLOTH", "SOFT_BODY", "FLUID", "DYNAMIC_PAINT", "GeometryNodeSimulationOutput"}
_TIMED = _SIMULATIONS | {
    *("BUILD", "WAVE", "EXPLODE", "MESH_CACHE", "MESH_SEQUENCE_CACHE"),
    *("TRANSFORM_CACHE", "FOLLOW_TRACK", "CAMERA_SOLVER", "OBJECT_SOLVER"),
    *("GeometryNodeInputSceneTime", "GeometryNodeBake"),
}
_CAMERA = "GeometryNodeInputActiveCamera"
_SPATIAL = {"GeometryNodeObjectInfo", "GeometryNodeCollectionInfo", "GeometryNodeSelfObject"}
_FOLLOWED = (bpy.types.Object, bpy.types.Collection, bpy.types.NodeTree, bpy.types.Texture, bpy.types.Image)


class Dependencies:
    """Its answers hold for as long as nothing is edited."""

    def __init__(self, scene: bpy.types.Scene, frames: range) -> None:
        self._scene, self._frames = scene, frames
        self._sources = functools.cache(lambda node: list(self._sources_of(*node)))
        self._varying = functools.cache(self._varying_paths)
        self._changes = _Search(self._sources, self._is_animated)
        self._is_spatial = _Search(self._sources, lambda data, _: bool(_kinds_in(data) & _SPATIAL))
        self._simulates = _Search(self._sources, _is_simulated)
        self._needs_scene = _Search(self._sources, self._needs_own_scene)
        self._has_render_settings = _Search(self._sources, _has_render_settings)

    def may_move(self, obj: Any) -> bool:
        return self._changes((obj, _PLACE))

    def may_deform(self, obj: Any) -> bool:
        """Tells whether its geometry, its pose or its instances can change, in its own space."""
        return self._changes((obj, _SHAPE))

    def may_change(self, obj: Any) -> bool:
        return self._changes((obj, _ALL))

    def is_simulated(self, obj: Any) -> bool:
        """Tells whether it depends on a cache, which Blender fills only as the artist's scene plays."""
        return self._simulates((obj, _ALL))

    def needs_own_scene(self, obj: Any) -> bool:
        """Tells whether it depends on what Blender evaluates only in the artist's scene.

        That is a rigid body, or a driver that reads the scene. A workbench redirects its own drivers.
        It shows a hidden object's instances through a copy, which lacks the cache of any simulation.
        """
        if obj.hide_render and may_instance(obj) and self.is_simulated(obj):
            return True
        own = {(obj, aspect) for aspect in _PATHS}
        sources = (source for node in own for source in self._sources(node) if source not in own)
        return _is_rigid_body(obj) or any(map(self._needs_scene, sources))

    def may_render_differently(self, obj: Any) -> bool:
        return self._has_render_settings((obj, _ALL))

    def moves_by_itself(self, obj: Any) -> bool:
        """Tells whether it can move by more than its parent's transform does."""
        if not _rides_on_parent(obj):
            return self.may_move(obj)
        return bool(obj.constraints or _drivers_of(obj, _PLACE)) or self._is_animated(obj, _PLACE)

    def carrier_of(self, obj: Any) -> Any:
        """Returns the object itself, or the nearest parent that alone decides how it moves."""
        while _rides_on_parent(obj) and not self.moves_by_itself(obj):
            obj = obj.parent
        return obj

    def _sources_of(self, data: Any, aspect: str) -> Iterator[_Node]:
        for driver in _drivers_of(data, aspect):
            for variable in driver.variables:
                yield from ((target.id, _ALL) for target in variable.targets if target.id)
                if variable.type == "CONTEXT_PROP":
                    yield self._scene, _ALL
        if not isinstance(data, bpy.types.Object):
            yield from ((each, _ALL) for each in self._used_by(data))
        elif aspect == _ALL:
            yield from ((data, _PLACE), (data, _SHAPE))
        elif aspect == _PLACE:
            yield from ((each, _ALL) for each in _references(data.constraints))
            if data.parent:
                yield data.parent, _PLACE if _rides_on_parent(data) else _ALL
        else:
            yield from self._shape_sources(data)

    def _shape_sources(self, obj: Any) -> Iterator[_Node]:
        bones = obj.pose.bones if obj.pose else ()
        used = list(_references([*obj.modifiers, *(each for bone in bones for each in bone.constraints)]))
        used += [obj.parent] if obj.parent and obj.parent_type in ("ARMATURE", "LATTICE") else []
        is_relative = any(
            isinstance(each, bpy.types.Object | bpy.types.Collection | bpy.types.Texture)
            or self._is_spatial((each, _ALL))
            for each in used
        )
        if is_relative or any(bone.constraints for bone in bones):
            yield obj, _PLACE
        used += [system.settings for system in obj.particle_systems]
        used += obj.children if obj.instance_type in ("VERTS", "FACES") else ()
        yield from ((each, _ALL) for each in (*used, obj.data, obj.instance_collection) if each)

    def _used_by(self, data: Any) -> list[Any]:
        if isinstance(data, bpy.types.Collection):
            return list(data.all_objects)
        if isinstance(data, bpy.types.NodeTree):
            sockets = (socket for node in data.nodes for socket in node.inputs)
            used = [*_references(data.nodes), *(getattr(each, "default_value", None) for each in sockets)]
            if _CAMERA in _kinds_in(data):
                used += [self._scene.camera, *(marker.camera for marker in self._scene.timeline_markers)]
            return [each for each in used if isinstance(each, _FOLLOWED)]
        if isinstance(data, bpy.types.Scene):
            return []
        keys = getattr(data, "shape_keys", None)
        return [*_references([data]), *([keys] if keys else [])]

    def _is_animated(self, data: Any, aspect: str) -> bool:
        """Tells whether the data-block changes by itself, whatever it depends on."""
        if isinstance(data, bpy.types.Image):
            return data.source in ("SEQUENCE", "MOVIE")
        if any(path.startswith(_PATHS[aspect]) for path in self._keyed_paths(data)):
            return True
        if any(map(_reads_time, _drivers_of(data, aspect))):
            return True
        if not isinstance(data, bpy.types.Object):
            has_cuts = _CAMERA in _kinds_in(data) and any(
                each.camera for each in self._scene.timeline_markers
            )
            return has_cuts or bool(_kinds_in(data) & _TIMED)
        if aspect == _PLACE:
            return _is_rigid_body(data) or any(each.type in _TIMED for each in data.constraints)
        bones = data.pose.bones if data.pose else ()
        parts = (*data.modifiers, *(each for bone in bones for each in bone.constraints))
        return any(each.type in _TIMED for each in parts) or _has_moving_particles(data)

    def _keyed_paths(self, data: Any) -> Iterator[str]:
        """Yields the data paths whose keys can make a difference during the shot."""
        if animation := getattr(data, "animation_data", None):
            if animation.action:
                is_retimed = animation.use_tweak_mode
                yield from self._varying(animation.action, versions.slot_of(animation), is_retimed)
            for track in animation.nla_tracks:
                for strip in () if track.mute else _strips_in(track):
                    yield from self._varying(strip.action, versions.slot_of(strip), True)

    def _varying_paths(self, action: Any, slot: Any, is_in_strip: bool) -> set[str]:
        """Even a level curve can make a difference in a strip, which begins and ends."""
        curves = (curve for own, listed in versions.curves_by_slot(action) if own == slot for curve in listed)
        return {curve.data_path for curve in curves if is_in_strip or _varies(curve, self._frames)}

    def _needs_own_scene(self, data: Any, aspect: str) -> bool:
        if isinstance(data, bpy.types.Object) and _is_rigid_body(data):
            return True
        variables = (variable for driver in _drivers_of(data, aspect) for variable in driver.variables)
        return any(
            (target.id == self._scene or variable.type == "CONTEXT_PROP")
            and (target.data_path.startswith("frame_") or self._changes((self._scene, _ALL)))
            for variable in variables
            for target in variable.targets
        )


class _Search:
    """Tells whether a node, or any that it depends on, passes a test. It remembers what it has found."""

    def __init__(self, sources: Callable[[_Node], list[_Node]], test: Callable[[Any, str], bool]) -> None:
        self._sources, self._test = sources, test
        self._known: dict[_Node, bool] = {}

    def __call__(self, start: _Node) -> bool:
        waiting, seen = [start], {start}
        while waiting:
            node = waiting.pop()
            known = self._known.get(node)
            if known or (known is None and self._test(*node)):
                self._known[node] = self._known[start] = True
                return True
            sources = [each for each in self._sources(node) if each not in seen] if known is None else []
            waiting += sources
            seen.update(sources)
        self._known.update(dict.fromkeys(seen, False))
        return False


def has_keyed_visibility(obj: Any) -> bool:
    """Tells whether keys or a driver decide if it renders."""
    return obj.animation_data is not None and "hide_render" in animated_paths(obj)


def _rides_on_parent(obj: Any) -> bool:
    return obj.parent is not None and obj.parent_type == "OBJECT" and obj.parent.type != "CURVE"


def _drivers_of(data: Any, aspect: str) -> list[Any]:
    animation = getattr(data, "animation_data", None)
    curves = animation.drivers if animation else ()
    return [curve.driver for curve in curves if not curve.mute and curve.data_path.startswith(_PATHS[aspect])]


def _reads_time(driver: Any) -> bool:
    """Python can read anything, so only a simple expression can be known not to."""
    if driver.type == "SCRIPTED" and (not driver.is_simple_expression or "frame" in driver.expression):
        return True
    return any(target.data_path.startswith("frame_") for each in driver.variables for target in each.targets)


def _strips_in(owner: Any) -> Iterator[Any]:
    for strip in owner.strips:
        yield from [strip] if strip.action else _strips_in(strip)


def _varies(curve: Any, frames: range) -> bool:
    keys = curve.keyframe_points
    if curve.mute or curve.modifiers or not keys:
        return not curve.mute and bool(curve.modifiers or curve.sampled_points)
    if curve.extrapolation == "CONSTANT" and (keys[-1].co.x <= frames[0] or keys[0].co.x > frames[-1]):
        return False
    level = keys[0].co.y
    return any((column(keys, part, 2)[:, 1] != level).any() for part in ("co", "handle_left", "handle_right"))


def _references(owners: Any) -> Iterator[Any]:
    """Yields the data-blocks that these modifiers, constraints, nodes or data-blocks point to."""
    for owner in owners:
        values = [getattr(owner, name) for name in _pointers_of(type(owner), owner)]
        if isinstance(owner, bpy.types.NodesModifier):
            values += versions.inputs_of(owner).values()
        elif isinstance(owner, bpy.types.ArmatureConstraint):
            values += [each.target for each in owner.targets]
        yield from (value for value in values if isinstance(value, _FOLLOWED))


_pointers: dict[type, list[str]] = {}


def _pointers_of(kind: type, example: Any) -> list[str]:
    if kind not in _pointers:
        fields = (each for each in example.bl_rna.properties if each.type == "POINTER")
        _pointers[kind] = [
            each.identifier for each in fields if each.identifier not in ("original", "rna_type")
        ]
    return _pointers[kind]


def _kinds_in(data: Any) -> set[str]:
    nodes = data.nodes if isinstance(data, bpy.types.NodeTree) else ()
    return {node.bl_idname for node in nodes if not node.mute}


def _is_rigid_body(obj: Any) -> bool:
    return obj.rigid_body is not None and obj.rigid_body.type == "ACTIVE"


def _has_moving_particles(obj: Any) -> bool:
    return any(each.settings.type == "EMITTER" or each.use_hair_dynamics for each in obj.particle_systems)


def _is_simulated(data: Any, aspect: str) -> bool:
    if not isinstance(data, bpy.types.Object):
        return bool(_kinds_in(data) & _SIMULATIONS)
    has_physics = _has_moving_particles(data) or any(each.type in _SIMULATIONS for each in data.modifiers)
    return aspect == _SHAPE and has_physics


def _has_render_settings(data: Any, aspect: str) -> bool:
    if not isinstance(data, bpy.types.Object) or aspect != _SHAPE:
        return False
    is_tessellated = data.type in ("CURVE", "SURFACE", "FONT", "META")
    # An object that keys disable in viewports would no longer be evaluated there.
    may_hide = data.animation_data and not animated_paths(data).isdisjoint(("hide_render", "hide_viewport"))
    return bool(data.modifiers or is_tessellated or data.instance_type != "NONE" or may_hide)
