"""Tells from an object's settings, and those of all that it depends on, whether it can change in a shot.

The answers err towards "it can", which costs only the time to sample it.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import bpy
from bpy.types import ID, Action, Driver, FCurve, NlaStrip, NlaTrack, Object

from ..blender import versions
from ..blender.attachments import bone_constraints
from ..blender.bake_marks import is_trodden_group
from ..blender.geometry import may_instance, read_array
from ..blender.keyframes import animated_paths, driver_curves
from ..blender.stubs import not_none

# A node of the graph is a data-block with one of these aspects.
_TRANSFORM, _SHAPE, _ALL = "transform", "shape", "all"
_Node = tuple[ID, str]

# How the data paths begin that affect each aspect.
_PATH_PREFIXES: dict[str, tuple[str, ...]] = {
    _TRANSFORM: ("location", "rotation", "scale", "delta_", "constraints", "parent", "rigid_body"),
    _SHAPE: ("modifiers", "pose", "empty_", "particle", "instance", "use_instance", "show_", "active_shape"),
    _ALL: ("",),
}
_SIMULATIONS = {"CLOTH", "SOFT_BODY", "FLUID", "DYNAMIC_PAINT", "GeometryNodeSimulationOutput"}
_TIME_DEPENDENT = _SIMULATIONS | {
    *("BUILD", "WAVE", "EXPLODE", "MESH_CACHE", "MESH_SEQUENCE_CACHE"),
    *("TRANSFORM_CACHE", "FOLLOW_TRACK", "CAMERA_SOLVER", "OBJECT_SOLVER"),
    *("GeometryNodeInputSceneTime", "GeometryNodeBake"),
}
_CAMERA = "GeometryNodeInputActiveCamera"
_SPATIAL = {"GeometryNodeObjectInfo", "GeometryNodeCollectionInfo", "GeometryNodeSelfObject"}
_FOLLOWED = (Object, bpy.types.Collection, bpy.types.NodeTree, bpy.types.Texture, bpy.types.Image)


class Dependencies:
    """Answers whether objects can change during these frames. Answers hold until something is edited."""

    def __init__(self, scene: bpy.types.Scene, frames: range) -> None:
        self._scene, self._frames = scene, frames
        self._sources = functools.cache(lambda node: list(self._sources_of(*node)))
        self._varying = functools.cache(self._varying_paths)
        self._changes = _GraphSearch(self._sources, self._is_animated)
        self._is_spatial = _GraphSearch(self._sources, lambda data, _: bool(_node_types_in(data) & _SPATIAL))
        self._simulates = _GraphSearch(self._sources, _is_simulated)
        self._needs_scene = _GraphSearch(self._sources, self._is_tied_to_scene)
        self._has_render_settings = _GraphSearch(self._sources, _has_render_settings)

    def may_move(self, obj: Object) -> bool:
        """Whether the object's transform may change during the frames."""
        return self._changes((obj, _TRANSFORM))

    def may_deform(self, obj: Object) -> bool:
        """Tells whether its geometry, its pose or its instances can change, in its own space."""
        return self._changes((obj, _SHAPE))

    def may_change(self, obj: Object) -> bool:
        """Whether the object's transform or shape may change during the frames."""
        return self._changes((obj, _ALL))

    def is_simulated(self, obj: Object) -> bool:
        """Tells whether it depends on a cache, which Blender fills only as the artist's scene plays."""
        return self._simulates((obj, _ALL))

    def needs_artists_scene(self, obj: Object) -> bool:
        """Tells whether it depends on what Blender evaluates only in the artist's scene.

        That is a rigid body, or a driver that reads the scene. A scratch scene redirects its own drivers.
        It shows a hidden object's instances through a copy, which lacks the cache of any simulation.
        """
        if obj.hide_render and may_instance(obj) and self.is_simulated(obj):
            return True
        nodes = {(obj, aspect) for aspect in _PATH_PREFIXES}
        sources = (source for node in nodes for source in self._sources(node) if source not in nodes)
        return _is_active_rigid_body(obj) or any(map(self._needs_scene, sources))

    def may_render_differently(self, obj: Object) -> bool:
        """Whether the object, or anything that it depends on, may differ between viewport and render."""
        return self._has_render_settings((obj, _ALL))

    def moves_by_itself(self, obj: Object) -> bool:
        """Tells whether it can move by more than its parent's transform does."""
        if not _follows_parent_transform(obj):
            return self.may_move(obj)
        return bool(obj.constraints or _drivers_of(obj, _TRANSFORM)) or self._is_animated(obj, _TRANSFORM)

    def carrier_of(self, obj: Object) -> Object:
        """Returns the object itself, or the nearest parent that alone decides how it moves."""
        while _follows_parent_transform(obj) and not self.moves_by_itself(obj):
            obj = not_none(obj.parent)
        return obj

    def _sources_of(self, data: ID, aspect: str) -> Iterator[_Node]:
        """Yields the nodes of the graph on which one aspect of a data-block directly depends."""
        for driver in _drivers_of(data, aspect):
            for variable in driver.variables:
                yield from ((target.id, _ALL) for target in variable.targets if target.id)
                if variable.type == "CONTEXT_PROP":
                    yield self._scene, _ALL
        if not isinstance(data, Object):
            yield from ((each, _ALL) for each in self._used_by(data))
        elif aspect == _ALL:
            yield from ((data, _TRANSFORM), (data, _SHAPE))
        elif aspect == _TRANSFORM:
            yield from ((each, _ALL) for each in _references(data.constraints))
            if data.parent:
                yield data.parent, _TRANSFORM if _follows_parent_transform(data) else _ALL
        else:
            yield from self._shape_sources(data)

    def _shape_sources(self, obj: Object) -> Iterator[_Node]:
        """Yields what an object's shape depends on, as pairs of a data-block and an aspect of it."""
        used = list(_references([*obj.modifiers, *bone_constraints(obj)]))
        used += [obj.parent] if obj.parent and obj.parent_type in ("ARMATURE", "LATTICE") else []
        placed_kinds = Object | bpy.types.Collection | bpy.types.Texture
        is_relative = any(isinstance(data, placed_kinds) or self._is_spatial((data, _ALL)) for data in used)
        if is_relative or bone_constraints(obj):
            yield obj, _TRANSFORM
        used += [system.settings for system in obj.particle_systems]
        used += obj.children if obj.instance_type in ("VERTS", "FACES") else ()
        yield from ((each, _ALL) for each in (*used, obj.data, obj.instance_collection) if each)

    def _used_by(self, data: ID) -> list[ID]:
        if isinstance(data, bpy.types.Collection):
            return list(data.all_objects)
        if isinstance(data, bpy.types.NodeTree):
            sockets = (socket for node in data.nodes for socket in node.inputs)
            used = [*_references(data.nodes), *(getattr(each, "default_value", None) for each in sockets)]
            if _CAMERA in _node_types_in(data):
                used += [self._scene.camera, *(marker.camera for marker in self._scene.timeline_markers)]
            # The set is read with nothing trodden.
            return [each for each in used if isinstance(each, _FOLLOWED) and not is_trodden_group(each)]
        if isinstance(data, bpy.types.Scene):
            return []
        keys = getattr(data, "shape_keys", None)
        return [*_references([data]), *([keys] if keys else [])]

    def _is_animated(self, data: ID, aspect: str) -> bool:
        """Tells whether the data-block changes by itself, whatever it depends on."""
        if isinstance(data, bpy.types.Image):
            return data.source in ("SEQUENCE", "MOVIE")
        if any(path.startswith(_PATH_PREFIXES[aspect]) for path in self._keyed_paths(data)):
            return True
        if any(map(_reads_time, _drivers_of(data, aspect))):
            return True
        if not isinstance(data, Object):
            types, markers = _node_types_in(data), self._scene.timeline_markers
            return bool(types & _TIME_DEPENDENT) or (_CAMERA in types and any(cut.camera for cut in markers))
        if aspect == _TRANSFORM:
            return _is_active_rigid_body(data) or any(
                each.type in _TIME_DEPENDENT for each in data.constraints
            )
        parts: list[bpy.types.Modifier | bpy.types.Constraint] = [*data.modifiers, *bone_constraints(data)]
        return any(each.type in _TIME_DEPENDENT for each in parts) or _has_moving_particles(data)

    def _keyed_paths(self, data: ID) -> Iterator[str]:
        """Yields the data paths whose keys can make a difference during the shot."""
        if animation := getattr(data, "animation_data", None):
            if animation.action:
                is_retimed = animation.use_tweak_mode
                yield from self._varying(animation.action, versions.slot_of(animation), is_retimed)
            for track in animation.nla_tracks:
                for strip in () if track.mute else _strips_in(track):
                    yield from self._varying(strip.action, versions.slot_of(strip), True)

    def _varying_paths(self, action: Action, slot: versions.Slot, is_in_strip: bool) -> set[str]:
        """Returns the data paths that change in the shot. In a strip all do, since it begins and ends."""
        curves = chain(*(listed for each, listed in versions.curves_by_slot(action) if each == slot))
        return {curve.data_path for curve in curves if is_in_strip or _varies(curve, self._frames)}

    def _is_tied_to_scene(self, data: ID, aspect: str) -> bool:
        """Whether the data is a rigid body, or has a driver that reads a changing value of the scene."""
        if isinstance(data, Object) and _is_active_rigid_body(data):
            return True
        variables = (variable for driver in _drivers_of(data, aspect) for variable in driver.variables)
        return any(
            (target.id == self._scene or variable.type == "CONTEXT_PROP")
            and (target.data_path.startswith("frame_") or self._changes((self._scene, _ALL)))
            for variable in variables
            for target in variable.targets
        )


class _GraphSearch:
    """Tells whether a node, or any that it depends on, passes a test. It remembers what it has found."""

    def __init__(self, sources: Callable[[_Node], list[_Node]], test: Callable[[ID, str], bool]) -> None:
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


def has_keyed_visibility(obj: Object) -> bool:
    """Tells whether keys or a driver decide if it renders."""
    return obj.animation_data is not None and "hide_render" in animated_paths(obj)


def _follows_parent_transform(obj: Object) -> bool:
    return obj.parent is not None and obj.parent_type == "OBJECT" and obj.parent.type != "CURVE"


def _drivers_of(data: ID, aspect: str) -> list[Driver]:
    curves = (curve for curve in driver_curves(data) if not curve.mute)
    return [not_none(curve.driver) for curve in curves if curve.data_path.startswith(_PATH_PREFIXES[aspect])]


def _reads_time(driver: Driver) -> bool:
    """Tells whether a driver may read the frame. Only a simple expression can be known not to."""
    if driver.type == "SCRIPTED" and (not driver.is_simple_expression or "frame" in driver.expression):
        return True
    return any(target.data_path.startswith("frame_") for each in driver.variables for target in each.targets)


def _strips_in(owner: NlaTrack | NlaStrip) -> Iterator[NlaStrip]:
    for strip in owner.strips:
        yield from [strip] if strip.action else _strips_in(strip)


def _varies(curve: FCurve, frames: range) -> bool:
    """Tells whether a curve's value may change during these frames."""
    keys = curve.keyframe_points
    if curve.mute or curve.modifiers or not keys:
        return not curve.mute and bool(curve.modifiers or curve.sampled_points)
    if curve.extrapolation == "CONSTANT" and (keys[-1].co.x <= frames[0] or keys[0].co.x > frames[-1]):
        return False
    heights = (read_array(keys, part, 2)[:, 1] for part in ("co", "handle_left", "handle_right"))
    return any((values != keys[0].co.y).any() for values in heights)


def _references(owners: Iterable[Any]) -> Iterator[ID]:
    """Yields the data-blocks that these modifiers, constraints, nodes or data-blocks point to."""
    for owner in owners:
        values = [getattr(owner, name) for name in _pointer_names(owner.__class__, owner.bl_rna)]
        if isinstance(owner, bpy.types.NodesModifier):
            values += versions.modifier_inputs(owner).values()
        elif isinstance(owner, bpy.types.ArmatureConstraint):
            values += [each.target for each in owner.targets]
        yield from (value for value in values if isinstance(value, _FOLLOWED))


@functools.lru_cache(maxsize=1024)
def _pointer_names(kind: type, description: bpy.types.Struct) -> list[str]:
    names = (field.identifier for field in description.properties if field.type == "POINTER")
    return [name for name in names if name not in ("original", "rna_type")]


def _node_types_in(data: ID) -> set[str]:
    nodes = data.nodes if isinstance(data, bpy.types.NodeTree) else ()
    return {node.bl_idname for node in nodes if not node.mute}


def _is_active_rigid_body(obj: Object) -> bool:
    return obj.rigid_body is not None and obj.rigid_body.type == "ACTIVE"


def _has_moving_particles(obj: Object) -> bool:
    return any(each.settings.type == "EMITTER" or each.use_hair_dynamics for each in obj.particle_systems)


def _is_simulated(data: ID, aspect: str) -> bool:
    if not isinstance(data, Object):
        return bool(_node_types_in(data) & _SIMULATIONS)
    has_physics = _has_moving_particles(data) or any(each.type in _SIMULATIONS for each in data.modifiers)
    return aspect == _SHAPE and has_physics


def _has_render_settings(data: ID, aspect: str) -> bool:
    """Whether an object's shape has settings that may differ between the viewport and a render."""
    if not isinstance(data, Object) or aspect != _SHAPE:
        return False
    is_tessellated = data.type in ("CURVE", "SURFACE", "FONT", "META")
    # An object that keys disable in viewports would no longer be evaluated there.
    may_hide = data.animation_data and not animated_paths(data).isdisjoint(("hide_render", "hide_viewport"))
    return bool(data.modifiers or is_tessellated or data.instance_type != "NONE" or may_hide)
