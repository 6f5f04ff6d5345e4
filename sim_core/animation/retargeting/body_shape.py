"""The flesh on a body's nodes: what can touch the floor, a seat, the other hand or the trunk."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, Ints
from .body import Body, Limb
from .rotations import AHEAD

_LEVELS = 10
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_AROUND = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# A bare skeleton is given a person's girth. These radii are shares of the leg's length.
_TRUNK_RADIUS, _LIMB_RADIUS = 0.12, 0.05


def spread_directions(count: int) -> Floats:
    """Returns directions that are spread evenly over a sphere, and the six along the axes."""
    heights, angles = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - np.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    return np.vstack(
        [np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights]), np.eye(3), -np.eye(3)]
    )


_DIRECTIONS = spread_directions(250)


class Volume(NamedTuple):
    """An upright stack of convex slices, carried by one node at its bottom and another at its top."""

    nodes: tuple[int, int]
    levels: Floats
    centers: Floats  # levels x 2
    extents: Floats  # levels x directions, from the centre

    def depths(self, points: Floats) -> tuple[Floats, Floats]:
        """Returns how deep points of the rest pose lie inside, and the level direction that leads out."""
        steps = np.interp(points[..., 2], self.levels, np.arange(len(self.levels)))
        below = np.minimum(steps.astype(int), len(self.levels) - 2)
        centers, extents = (
            table[below] + (table[below + 1] - table[below]) * (steps - below)[..., None]
            for table in (self.centers, self.extents)
        )
        offsets = points[..., :2] - centers
        from_ends = np.minimum(points[..., 2] - self.levels[0], self.levels[-1] - points[..., 2])
        outwards = quaternions.normalized(np.concatenate([offsets, 0 * offsets[..., :1]], axis=-1))
        return np.minimum((extents - offsets @ _AROUND.T).min(axis=-1), from_ends), outwards


class BodyShape:
    """Offsets are from a node's position, in the standard pose."""

    def __init__(self, body: Body) -> None:
        self.body, tree, count = body, body.tree, len(body.parents)
        nodes, points = body.node_of[tree.owners], body.standing(tree.skin)
        self._skin = [points[nodes == node] for node in range(count)]
        if not tree.is_skinned:
            self._add_flesh()
        self._offsets = [self._offsets_from(node, skin) for node, skin in enumerate(self._skin)]
        outermost = list(map(_outermost, self._offsets))
        self.hulls = [offsets[rows] for offsets, rows in zip(self._offsets, outermost, strict=True)]
        self.radii = np.array([quaternions.norm(hull).max(initial=0) for hull in self.hulls])
        self._skinning = []
        for node, rows in enumerate(outermost):
            weights = np.tile(np.eye(count)[node], (len(rows), 1))
            if tree.weights is not None:
                weights = tree.weights[nodes == node][rows] @ (body.node_of[:, None] == np.arange(count))
            self._skinning.append(self._skinning_of(node, self._skin[node][rows], weights))
        self.skinning = functools.cache(self._joined_skinning)

    def _skinning_of(self, node: int, points: Floats, weights: Floats) -> Floats:
        """Returns each point's weighted offset from each node, and its weight: nodes x 4 x points."""
        body = self.body
        if not len(points):
            points, weights = body.positions[node, None], np.eye(len(body.parents))[node, None]
        to_standard = quaternions.inverse(body.alignment)
        offsets = quaternions.rotate(to_standard, points[:, None] - body.positions)
        shares = (weights / weights.sum(axis=1, keepdims=True))[..., None]
        return np.concatenate([offsets * shares, shares], axis=2).transpose(1, 2, 0)

    def _joined_skinning(self, *nodes: int) -> tuple[Ints, Floats]:
        """Returns the nodes that move these nodes' hulls, and the matrix that skins those by their frames."""
        table = np.concatenate([self._skinning[node] for node in nodes], axis=2)
        movers = np.flatnonzero(table[:, 3].any(axis=1))
        return movers, table[movers].reshape(4 * len(movers), -1)

    def _offsets_from(self, node: int, points: Floats) -> Floats:
        to_standard = quaternions.inverse(self.body.alignment[node])
        return quaternions.rotate(to_standard, points - self.body.positions[node])

    def _add_flesh(self) -> None:
        body, ball = self.body, spread_directions(20)
        radii = dict.fromkeys([0, *body.lines["spine"], *body.lines["neck"]], _TRUNK_RADIUS)
        radii |= {
            node: _LIMB_RADIUS for limb in (*body.legs, *body.arms) for node in (limb.upper, limb.lower)
        }
        for node, radius in radii.items():
            self._skin[node] = np.vstack(
                [self._skin[node], body.positions[node] + ball * radius * body.leg_length]
            )
        for leg in body.legs:
            knee = body.positions[leg.lower] + ball * _LIMB_RADIUS * body.leg_length
            self._skin[leg.upper] = np.vstack([self._skin[leg.upper], knee])
            heel = quaternions.rotate(body.alignment[leg.end], -quaternions.UP * self._ankle_height(leg))
            self._skin[leg.end] = np.vstack([self._skin[leg.end], body.positions[leg.end] + heel])

    def _ankle_height(self, leg: Limb) -> float:
        """Returns that of the lower of a pair, since a rest pose may be part of a stride."""
        return float(
            min(self.body.positions[each.end, 2] for each in self.body.legs if each.is_arm == leg.is_arm)
        )

    def sole_nodes(self, leg: Limb) -> list[int]:
        """Returns the nodes whose skin a leg stands on."""
        nodes = [node for node in self.body.nodes_under(leg.end).tolist() if len(self.hulls[node])]
        return nodes or [int(self.body.parents[leg.end]), leg.end]

    @functools.cached_property
    def pivots(self) -> Floats:
        """For each leg, the offsets from its ankle to the heel and to the ball, on which the foot rolls."""
        body, found = self.body, []
        for leg in body.legs:
            heel, toes = np.array([0, 0, -self._ankle_height(leg)]), body.node_in.get(leg.side + "Toes")
            ball = heel + AHEAD * self.hulls[leg.end][:, 0].max(initial=0)
            if toes is not None and not leg.is_arm:
                ball = self._offsets_from(leg.end, body.positions[toes])
            found.append([heel, ball])
        return np.array(found)

    @functools.cached_property
    def palms(self) -> Floats:
        """For each arm, the offset from its wrist to the middle of its palm's surface."""
        body, tree, found = self.body, self.body.tree, []
        for arm in body.arms:
            along = self._offsets_from(arm.end, 2 * body.positions[arm.end] - body.positions[arm.lower])
            hand = body.slots.get(arm.side + "Hand")
            # A prop hangs from a later bone than the hand's own mesh.
            meshed = [] if hand is None else [joint for joint in tree.under(hand) if tree.has_mesh[joint]]
            if not meshed:
                found.append(np.array([0, np.sign(along[1]), -0.25]) * 0.12 * arm.length)
                continue
            points = self._offsets_from(arm.end, body.standing(tree.skin[tree.owners == meshed[0]]))
            points = points.clip(
                -arm.length * np.array([0.2, 0.5, 0.2]), arm.length * np.array([0.2, 0.5, 0.2])
            )
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            found.append(np.array([0, middle[1], np.percentile(points[:, 2], 15)]))
        return np.array(found)

    def radius_of(self, node: int, axis: int) -> float:
        """Returns how thick a part of a limb mostly is, about this axis of the standard pose."""
        across = np.delete(self._offsets[node], axis, axis=1)
        return float(np.median(quaternions.norm(across))) if len(across) else 0.0

    @functools.cached_property
    def volumes(self) -> list[Volume]:
        """The trunk and the head, which arms must stay out of. A bare skeleton has none."""
        body, spine = self.body, [0, *self.body.lines["spine"]]
        thighs = np.vstack([self._skin[leg.upper] for leg in body.legs])
        trunk = [self._skin[0], thighs[thighs[:, 2] > body.center[2] - 0.15 * body.leg_length]]
        for below, node in itertools.pairwise(spine):
            # What hangs far down from a bone is a cape.
            trunk.append(self._skin[node][self._skin[node][:, 2] > body.positions[[below, node], 2].mean()])
        parts = [((0, spine[-1]), np.vstack(trunk))]
        parts += [((head, head), self._skin[head]) for head in body.lines["neck"][-1:]]
        solid = (
            part for part in parts if body.tree.is_skinned and len(part[1]) > 3 and np.ptp(part[1][:, 2])
        )
        return [_volume_of(*part) for part in solid]


def _outermost(points: Floats) -> Ints:
    """Returns the rows of the points that bound the others."""
    return np.unique((points @ _DIRECTIONS.T).argmax(axis=0)) if len(points) else np.zeros(0, int)


def _volume_of(nodes: tuple[int, int], points: Floats) -> Volume:
    levels = np.linspace(points[:, 2].min(), points[:, 2].max(), _LEVELS)
    is_near = np.abs(points[:, 2] - levels[:, None]) <= 0.6 * (levels[1] - levels[0])
    # A coarse mesh has no ring of vertices at some levels.
    known = np.flatnonzero(is_near.sum(axis=1) >= min(4, is_near.sum(axis=1).max()))
    reaches = np.array([(points[is_near[level], :2] @ _AROUND.T).max(axis=0) for level in known])
    reaches = np.column_stack([np.interp(levels, levels[known], column) for column in reaches.T])
    centers = 2 * reaches @ _AROUND / len(_AROUND)
    return Volume(nodes, levels, centers, reaches - centers @ _AROUND.T)
