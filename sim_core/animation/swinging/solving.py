"""Swings a character's chains on poses that are finished otherwise, for many agents at once."""

from typing import NamedTuple

import numpy as np

from ...base import quaternions, random_numbers
from ...base.arrays import Bools, Floats, Ints, RandomKeys, as_kernel_array
from ...base.easing import smoothstep
from ...base.matrices import decompose
from ...base.physics import GRAVITY
from ..corrections.joint_poses import Correction
from ..posing.chains import Links
from . import stepping
from .body_shapes import placed_shapes
from .measuring import ACROSS, END, PIVOT
from .stepping import HOME, POINTS, START, LinkTable, swing_links

NO_FLOOR = -1e7
_STIFFEST = 30.0  # times the pull that gravity has on a chain that hangs
_MOST_DRAG = 2.5  # for each metre
_TENSION = 0.9
_STROUHAL = 0.45  # ripples in the time that the air takes to pass a chain
_QUICKEST_RIPPLE = 3.2  # a second; film could not show many more
_UPRIGHT, _FALLEN = np.cos(np.radians([50, 80]))
_UNCHANGED = 2e-5  # in metres, and in metres a second
_DRIFT_SECONDS = 0.25


class SwungBodies(NamedTuple):
    """Rows of consecutive frames of some agents of one character."""

    poses: Floats  # rows x joints x 4 x 4, in the world
    size: Floats
    air: Floats  # its velocity
    spans: Ints  # the first and the stop row of each unbroken run
    keys: RandomKeys  # of each span
    fps: float
    # If given, each span's ripples start alike and are made to repeat after so many seconds.
    periods: Floats | None = None
    other_shapes: Floats | None = None  # placed shapes of other bodies; a radius of 0 stands for none


class Swing:
    """Chains on some bodies. It can be solved again, once the floor below the first result is known."""

    def __init__(self, links: Links, bodies: SwungBodies) -> None:
        self._links, self._bodies = links, bodies
        self._points = _carried(bodies.poses, links.joint, links.points)
        self._inputs, self._shapes = self._link_inputs(), placed_shapes(links.shapes, bodies.poses)
        if bodies.other_shapes is not None:
            self._shapes = np.hstack([self._shapes, bodies.other_shapes])
        self._turns = np.tile(np.eye(4)[0], (*self._points.shape[:2], 1))

    def solve(self, floors: Floats) -> None:
        """Swings the chains above planes, each given as its rises along X and Y and its height at the origin.

        They are rows x links x 3, or fewer that stand for all.
        """
        bodies, inputs, shapes = self._bodies, self._inputs, as_kernel_array(self._shapes)
        planes = inputs[..., stepping.FLOOR : stepping.FLOOR + 3]
        planes[:] = floors
        planes[..., 2] += quaternions.dot(planes[..., :2], inputs[..., START : START + 2])
        is_still = np.asarray(~bodies.air.any(axis=1))
        for values in (inputs[..., POINTS:], inputs[..., HOME : HOME + 3], shapes * (shapes[..., -1:] > 0)):
            is_still[1:] &= np.abs(np.diff(values, axis=0)).max(axis=(1, 2), initial=0) < _UNCHANGED
        spans, table = as_kernel_array(bodies.spans, np.int64), _link_table(self._links, shapes.shape[1])
        self._turns = swing_links(table, inputs, shapes, spans, self._drifts(), is_still, float(bodies.fps))

    def ends(self) -> Floats:
        """Returns where each link ends, as rows x links x 3. Before solving, that is as its clips pose it."""
        pivots, parents = self._points[:, :, PIVOT], self._links.parent
        swung = pivots.copy()
        for link in np.flatnonzero(parents >= 0).tolist():
            parent = parents[link]
            offsets = quaternions.rotate(self._turns[:, parent], pivots[:, link] - pivots[:, parent])
            swung[:, link] = swung[:, parent] + offsets
        return swung + quaternions.rotate(self._turns, self._points[:, :, END] - pivots)

    def correction(self, joint_parents: Ints) -> Correction:
        """Returns what the swing adds to each link's joint."""
        links, poses, correction = self._links, self._bodies.poses, Correction()
        above = np.where(links.parent[:, None] >= 0, self._turns[:, links.parent], np.eye(4)[0])
        own = quaternions.multiply(quaternions.inverse(above), self._turns)
        frames = decompose(poses[:, links.joint])
        rotations = quaternions.in_local_frame(frames.rotation, own)
        correction.rotations = dict(zip(links.joint.tolist(), rotations.swapaxes(0, 1), strict=True))
        to_pivots = self._points[:, :, PIVOT] - frames.location
        for link in np.flatnonzero(links.is_off_centre).tolist():
            joint, size = int(links.joint[link]), self._bodies.size[:, None]
            move = to_pivots[:, link] - quaternions.rotate(own[:, link], to_pivots[:, link])
            back = quaternions.inverse(decompose(poses[:, joint_parents[joint]]).rotation)
            correction.translations[joint] = quaternions.rotate(back, move) / size
        return correction

    def _link_inputs(self) -> Floats:
        links, bodies, points = self._links, self._bodies, self._points
        rows, count = points.shape[:2]
        stiffness, damping, weight, wind = links.settings.T
        rigid, up = np.moveaxis(_carried(bodies.poses, links.anchor, links.carried), 2, 0)
        held = (
            _carried(bodies.poses, links.holder, links.held_at[:, None])[:, :, 0] - points[:, links.last, END]
        )
        along_rein = np.where(links.holder >= 0, links.share / links.share[links.last], 0)
        home = points[:, :, END] + held * along_rein[:, None]
        pendulum = GRAVITY / np.outer(bodies.size, links.length)
        # Softer towards the tip, a chain bends evenly however many links it has.
        spring = pendulum * _STIFFEST * stiffness**2 / links.share**1.5
        is_fallen = 1 - smoothstep(quaternions.normalized(up)[..., 2], _FALLEN, _UPRIGHT)
        inputs = np.zeros((rows, count, POINTS + points[0, 0, END:].size))
        for column, vectors in (
            (START, points[:, :, PIVOT]),
            (stepping.ACROSS, quaternions.normalized(points[:, :, ACROSS])),
            (HOME, home),
            (stepping.AIR, bodies.air[:, None]),
            (stepping.KICK, self._kicks(points[:, :, END] - rigid, home)),
        ):
            inputs[..., column : column + 3] = vectors
        inputs[..., POINTS:] = points[:, :, END:].reshape(rows, count, -1)
        inputs[..., stepping.SIZE], inputs[..., stepping.SPRING] = bodies.size[:, None], spring
        inputs[..., stepping.DAMPING] = 2 * damping * np.sqrt(spring + pendulum)
        inputs[..., stepping.GRAVITY] = GRAVITY * (weight + (1 - weight) * is_fallen)
        inputs[..., stepping.DRAG] = _MOST_DRAG * wind**2
        inputs[..., stepping.PHASE], inputs[..., stepping.PHASE_RATE] = self._ripples()
        return inputs

    def _velocities(self, positions: Floats) -> Floats:
        return velocities_along(positions, self._bodies.spans, self._bodies.fps)

    def _kicks(self, own: Floats, home: Floats) -> Floats:
        """Returns the changes of velocity with which a chain plays its own clips, however soft it is."""
        velocities, (first, stop) = self._velocities(own), self._bodies.spans.T
        kicks = np.diff(velocities, axis=0, prepend=velocities[:1])
        second = first[stop - first > 1] + 1
        kicks[second] = self._velocities(home)[second]
        return kicks

    def _drifts(self) -> Floats:
        """Returns the velocity at which each span begins."""
        (first, stop), fps = self._bodies.spans.T, self._bodies.fps
        later = np.minimum(first + max(round(_DRIFT_SECONDS * fps), 1), stop - 1)
        moves = (self._points[later, :, PIVOT] - self._points[first, :, PIVOT]).mean(axis=1)
        return as_kernel_array(moves * fps / np.maximum(later - first, 1)[:, None])

    def _ripples(self) -> tuple[Floats, Floats]:
        """Returns the phase of the ripple that runs down each link's sheet, and its radians a second."""
        links, bodies = self._links, self._bodies
        sheets, of_link = np.unique(links.sheet, return_inverse=True)
        speeds = quaternions.norm(bodies.air[:, None] - self._velocities(self._points[:, sheets, PIVOT]))
        rates = _STROUHAL * speeds / np.outer(bodies.size, links.length[sheets])
        rates = 2 * np.pi * _QUICKEST_RIPPLE * np.tanh(rates / _QUICKEST_RIPPLE)
        phases = np.zeros_like(rates)
        for span, rows in enumerate(slice(*ends) for ends in bodies.spans.tolist()):
            keys = random_numbers.joined_keys(bodies.keys[span : span + 1], links.joint[sheets])
            if bodies.periods is None:
                rates[rows] *= 0.85 + 0.3 * random_numbers.uniform(keys, "ripple rate")
                phases[rows] = 2 * np.pi * random_numbers.uniform(keys, "ripple")
            else:
                once = 2 * np.pi / bodies.periods[span]
                rates[rows] = once * np.rint(rates[rows].mean(axis=0) / once).clip(1)
            phases[rows] += (np.cumsum(rates[rows], axis=0) - rates[rows.start]) / bodies.fps
        return phases[:, of_link], rates[:, of_link]


def velocities_along(positions: Floats, spans: Ints, fps: float) -> Floats:
    """Returns velocities from the row before. A span's first row has its second's."""
    velocities, (first, stop) = np.diff(positions, axis=0, prepend=positions[:1]) * fps, spans.T
    velocities[first] = 0
    velocities[first] = velocities[np.minimum(first + 1, stop - 1)]
    return velocities


def unbroken_runs(positions: Floats, is_alive: Bools, reach: Floats) -> Ints:
    """Returns the first and the stop frame of each run in which a body neither vanishes nor jumps.

    A jump is a step that is longer than `reach`, and much longer than the steps on either side of it.
    """
    steps = quaternions.norm(np.diff(positions, axis=0)) * (is_alive[1:] & is_alive[:-1])
    around = np.pad(steps, 1, mode="reflect" if len(steps) > 1 else "constant")
    jumps = steps > reach[1:] + 3 * np.maximum(around[:-2], around[2:])
    goes_on = is_alive[1:] & is_alive[:-1] & ~jumps
    firsts, lasts = is_alive & ~np.append(False, goes_on), is_alive & ~np.append(goes_on, False)
    return np.column_stack([np.flatnonzero(firsts), np.flatnonzero(lasts) + 1])


def _carried(poses: Floats, joints: Ints, points: Floats) -> Floats:
    """Returns points (links x points x 4) as these joints carry them: rows x links x points x 3."""
    return np.asarray(points @ poses[:, joints, :3].swapaxes(2, 3))


def _link_table(links: Links, shape_count: int) -> LinkTable:
    is_held, siblings = links.holder >= 0, (links.parent[:, None] == links.parent).sum(axis=1)
    sunk = np.pad(links.sunk, [(0, 0), (0, 0), (0, shape_count - links.sunk.shape[2])])
    return LinkTable(
        parent=as_kernel_array(links.parent, np.int64),
        pull=np.where(is_held, 0, _TENSION / siblings),
        least_cosine=np.cos(links.widest_swing),
        is_hinged=links.is_hinged,
        is_held=is_held,
        last=as_kernel_array(links.last, np.int64),
        flutter=links.flutter,
        share=links.share,
        ties=links.ties,
        sunk=as_kernel_array(sunk),
    )
