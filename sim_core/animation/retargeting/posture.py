"""A body's poses throughout a clip, and the ways to change them."""

from collections.abc import Sequence

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, Ints
from .body import Limb
from .body_shape import BodyShape
from .rotations import AHEAD

_PREFERRED_BEND = 0.02  # of a limb's length: decides which way a straight one bends
_AXES = np.eye(3)

Nodes = Sequence[int] | Ints


class Posture:
    """All arrays have a row for each sample. Rotations are in the world, and from the standard pose."""

    def __init__(self, shape: BodyShape, rotations: Floats, positions: Floats | None = None) -> None:
        """Without `positions`, they follow from the rotations, with the hips at the origin."""
        self.shape, self.body, self.rotations = shape, shape.body, rotations
        body = self.body
        parents = body.parents.clip(0)
        to_standard = quaternions.inverse(body.alignment[parents])
        links = quaternions.rotate(to_standard, body.positions - body.positions[parents])
        self._links = np.tile(links, (len(rotations), 1, 1))  # from each node's parent, in the standard pose
        self.positions = np.zeros((*rotations.shape[:2], 3)) if positions is None else positions
        if positions is None:
            self._place(np.arange(1, len(parents)))

    def center(self) -> Floats:
        """Returns the point between the tops of its legs."""
        return np.asarray(self.positions[:, [leg.upper for leg in self.body.legs]].mean(axis=1))

    def point_on(self, node: int, offset: Floats) -> Floats:
        return self.positions[:, node] + quaternions.rotate(self.rotations[:, node], offset)

    def move(self, offsets: Floats) -> None:
        self.positions += offsets[:, None]

    def slide(self, node: int, offsets: Floats) -> None:
        """Moves a node away from its parent, with all that hangs from it."""
        to_parent = quaternions.inverse(self.rotations[:, self.body.parents[node]])
        self._links[:, node] += quaternions.rotate(to_parent, offsets)
        self.positions[:, self.body.nodes_under(node)] += offsets[:, None]

    def turn(self, pivot: int, turns: Floats, nodes: Nodes | None = None) -> None:
        """Turns all that hangs from a node. Given `nodes`, the others are carried along without turning."""
        under = self.body.nodes_under(pivot)
        turned = under if nodes is None else nodes
        self.rotations[:, turned] = quaternions.multiply(turns[:, None], self.rotations[:, turned])
        self._place(under[under != pivot])

    def skin_of(self, nodes: Nodes, axes: Floats = _AXES, rows: Ints | slice = slice(None)) -> Floats:
        """Returns the outermost points of these nodes' skin, as samples x axes x points."""
        movers, skinning = self.shape.skinning(*map(int, nodes))
        inverses = quaternions.inverse(self.rotations[rows][:, None, movers])
        origins = np.moveaxis(self.positions[rows][:, movers] @ axes.T, 2, 1)
        frames = np.concatenate([quaternions.rotate(inverses, axes[:, None]), origins[..., None]], axis=3)
        return (frames.reshape(-1, len(skinning)) @ skinning).reshape(len(frames), len(axes), -1)

    def heights(self, nodes: Nodes) -> Floats:
        """Returns the height of the lowest point of these nodes' skin, or of their joints."""
        return np.asarray(self.skin_of(nodes, _AXES[2:]).min(axis=(1, 2)))

    def reach(self, limb: Limb, targets: Floats) -> None:
        """Bends and swings a limb so that its end comes as near to the targets as it can, without turning."""
        start, bend, end = (self.positions[:, node] for node in (limb.upper, limb.lower, limb.end))
        upper, lower = quaternions.norm(bend - start), quaternions.norm(end - bend)
        distance = quaternions.norm(targets - start).clip(np.abs(upper - lower) + 0.02 * lower, upper + lower)
        before, after = quaternions.normalized(end - start), quaternions.normalized(targets - start)
        bulge = quaternions.rotate(self.rotations[:, limb.upper], -AHEAD if limb.is_arm else AHEAD)
        pole: Floats = bend - start + bulge * _PREFERRED_BEND * limb.length
        pole = quaternions.normalized(pole - before * quaternions.dot(pole, before)[:, None])
        pole = quaternions.rotate(quaternions.rotation_between(before, after), pole)
        along = (distance**2 + upper**2 - lower**2) / (2 * distance)
        new_bend = after * along[:, None] + pole * np.sqrt(np.maximum(upper**2 - along**2, 0))[:, None]
        is_under = self.body.is_under
        # The tip of a limb that has no hand or foot is part of its last bone.
        is_kept = is_under[:, limb.end] & (limb.end < len(self.body.joints))
        for nodes, old, new in (
            (is_under[:, limb.upper] & ~is_under[:, limb.lower], bend - start, new_bend),
            (is_under[:, limb.lower] & ~is_kept, end - bend, after * distance[:, None] - new_bend),
        ):
            swings = quaternions.rotation_between(old, new)[:, None]
            self.rotations[:, nodes] = quaternions.multiply(swings, self.rotations[:, nodes])
        under = self.body.nodes_under(limb.upper)
        self._place(under[under != limb.upper])

    def _place(self, nodes: Ints) -> None:
        """Works out the positions of nodes that all hang from one other node."""
        if not len(nodes):
            return
        parents = self.body.parents[nodes]
        top = parents[self.body.is_under[nodes].sum(axis=1).argmin()]
        links = quaternions.rotate(self.rotations[:, parents], self._links[:, nodes])
        self.positions[:, nodes] = (
            self.positions[:, top, None] + self.body.is_under[np.ix_(nodes, nodes)] @ links
        )
