"""Tells which objects make up each place: its slots, its furniture, and what stands round that."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ...blender.bake_marks import is_baked, viewport_aid_kind
from ...blender.geometry import has_geometry, is_renderable, may_instance
from ...blender.units import metres_per_unit
from ...evaluation.checksums import Checksum
from ...properties.access import objects_with_role, role_of, settings_of
from ...properties.former_names import creation_order
from ...properties.random_ids import in_order_of_ids

SET_ROLES = ("NONE", "OBSTACLE", "GROUND")  # of the objects that can be furniture, or stand round it
_NEAR = 1.2  # metres from furniture, within which tables, walls and floors count
_INSTANCE_SIZE = 3.0  # metres to each side of a collection instance, whose bounds Blender does not tell
_MOST_VERTICES = 200_000  # of a neighbour that has no role


class PlaceParts(NamedTuple):
    slots: list[Object]  # placed by hand
    furniture: list[Object]
    neighbours: list[Object]  # which help to tell how high found seats are, and which way they face

    @property
    def finds_seats(self) -> bool:
        return bool(self.furniture) and not self.slots

    @property
    def objects(self) -> list[Object]:
        return [*self.slots, *self.furniture, *self.neighbours]

    @property
    def instancers(self) -> list[Object]:
        """The objects whose instances count. A neighbour's grass or gravel does not."""
        counted = (obj for obj in self.neighbours if obj.instance_collection or role_of(obj) != "NONE")
        return [*self.furniture, *counted]


class PlaceObjects:
    """The parts of a scene's places. Nothing is evaluated, and the answers hold until something is edited."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._unit = scene, 1 / metres_per_unit(scene)
        self.places = objects_with_role(scene, "PLACE")

    @functools.cached_property
    def parts(self) -> dict[Object, PlaceParts]:
        found = {}
        for place in self.places:
            slots, furniture = self.slots_of(place), self._furniture[place]
            found[place] = PlaceParts(slots, furniture, [] if slots else self.neighbours_of(furniture))
        return found

    def slots_of(self, place: Object) -> list[Object]:
        return in_order_of_ids(self._slots[place])

    def place_of(self, part: Object) -> Object | None:
        """Returns the place whose furniture an object is."""
        return self._places_of_furniture.get(part)

    def furniture_under(self, roots: Iterable[Object], place: Object | None = None) -> list[Object]:
        """Returns those of the objects and their children that have a shape, without any other place's."""
        found = list(dict.fromkeys(part for root in roots for part in self._family(root, place)))
        # What does not render is a cutter or a template, unless all of it is a proxy.
        return [part for part in found if not part.hide_render] or found

    def neighbours_of(self, furniture: Sequence[Object]) -> list[Object]:
        """Returns the still objects that come near the furniture."""
        if not furniture:
            return []
        (scenery, bounds), own, reach = self._scenery, set(furniture), _NEAR * self._unit
        parts = self._bounds_of({part: _still_matrix(part) or part.matrix_world for part in furniture})
        lows, highs = parts[:, 0] - reach, parts[:, 1] + reach
        may_be_near = ((bounds[:, 0] <= highs.max(axis=0)) & (bounds[:, 1] >= lows.min(axis=0))).all(axis=1)
        return [
            scenery[row]
            for row in np.flatnonzero(may_be_near).tolist()
            if scenery[row] not in own
            and ((bounds[row, 0] <= highs) & (bounds[row, 1] >= lows)).all(axis=1).any()
        ]

    @functools.cached_property
    def _furniture(self) -> dict[Object, list[Object]]:
        """What two places could claim belongs to the older."""
        handed_over: dict[Object | None, set[Object]] = defaultdict(set)
        for obj in objects_with_role(self._scene, *SET_ROLES) if self.places else ():
            if settings_of(obj).is_property_set("place"):
                handed_over[settings_of(obj).place.furniture_of].add(obj)
        found: dict[Object, list[Object]] = {}
        taken: set[Object] = set()
        for place in sorted(self.places, key=creation_order):
            settings = settings_of(place).place
            members = handed_over[place].union(settings.furniture.all_objects if settings.furniture else ())
            roots = (
                [place, *sorted(members, key=lambda obj: obj.name_full)] if settings.kind == "SEAT" else []
            )
            found[place] = [part for part in self.furniture_under(roots, place) if part not in taken]
            taken.update(found[place])
        return found

    @functools.cached_property
    def _places_of_furniture(self) -> dict[Object, Object]:
        return {part: place for place, parts in self._furniture.items() for part in parts}

    @functools.cached_property
    def _slots(self) -> dict[Object | None, list[Object]]:
        found = defaultdict(list)
        for slot in objects_with_role(self._scene, "SLOT"):
            found[slot.parent].append(slot)
        return found

    @functools.cached_property
    def _children(self) -> dict[Object | None, list[Object]]:
        """Blender's own `children` searches the whole file at each call."""
        found = defaultdict(list)
        for obj in self._scene.objects:
            if not is_baked(obj) and not viewport_aid_kind(obj):
                found[obj.parent].append(obj)
        return found

    def _family(self, obj: Object, place: Object | None) -> Iterator[Object]:
        if obj == place or (role_of(obj) in SET_ROLES and obj.type != "ARMATURE" and not is_baked(obj)):
            if has_geometry(obj) and is_renderable(obj):
                yield obj
            for child in sorted(self._children[obj], key=lambda child: child.name_full):
                yield from self._family(child, place)

    @functools.cached_property
    def _scenery(self) -> tuple[list[Object], Floats]:
        """Returns all that could stand beside furniture, and its bounds (n x 2 x 3)."""
        parts = (part for root in self._children[None] for part in self._family(root, None))
        found = {}
        for obj in dict.fromkeys([*parts, *self._places_of_furniture]):
            is_heavy = len(getattr(obj.data, "vertices", ())) > _MOST_VERTICES
            is_wanted = role_of(obj) != "NONE" or not (obj.hide_render or is_heavy)
            if is_wanted and (matrix := _still_matrix(obj)) is not None:
                found[obj] = matrix
        return list(found), self._bounds_of(found)

    def _bounds_of(self, matrices: Mapping[Object, Matrix]) -> Floats:
        """Returns the lowest and the highest corner of each of these objects, under its matrix."""
        affine = np.array(list(matrices.values())).reshape(-1, 4, 4)[:, :3]
        boxes = np.array([(obj.bound_box[0][:], obj.bound_box[6][:]) for obj in matrices]).reshape(-1, 2, 3)
        middles = np.einsum("nij,nj->ni", affine[..., :3], boxes.mean(axis=1)) + affine[..., 3]
        halves = np.einsum("nij,nj->ni", abs(affine[..., :3]), np.ptp(boxes, axis=1) / 2)
        are_wider = [
            bool(obj.instance_collection) or (may_instance(obj) and role_of(obj) != "NONE")
            for obj in matrices
        ]
        halves[are_wider] += _INSTANCE_SIZE * self._unit
        return np.stack([middles - halves, middles + halves], axis=1)


def add_place_to_checksum(checksum: Checksum, place: Object, parts: PlaceParts) -> None:
    """Adds a place's name, its settings, and all the objects that its slots depend on."""
    slots = [(checksum.object_values(slot), checksum.values(settings_of(slot).place)) for slot in parts.slots]
    others = [
        (checksum.refer_to(obj), role_of(obj))
        for obj in (*parts.furniture, *parts.neighbours)
        if obj != place
    ]
    checksum.add(
        place.name,
        checksum.object_values(place),
        checksum.values(settings_of(place).place),
        slots,
        sorted(others),
    )


def _still_matrix(obj: Object) -> Matrix | None:
    """Returns the world matrix of an object that nothing moves. Blender's own may not be up to date."""
    player, body = obj.animation_data, obj.rigid_body
    is_animated = player and (player.action or player.drivers or player.nla_tracks)
    if is_animated or obj.constraints or (body and body.type == "ACTIVE"):
        return None
    if obj.parent is None:
        return obj.matrix_basis
    above = _still_matrix(obj.parent) if obj.parent_type == "OBJECT" else None
    return None if above is None else above @ obj.matrix_parent_inverse @ obj.matrix_basis
