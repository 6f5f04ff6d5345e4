"""Prepares a scene's streets for people: the roadway, its crossings, and the kerbs that keep them off it."""

from functools import cached_property

import numpy as np

from ..agents.entity_index import EntityIndex
from ..base.arrays import Floats, equal_runs
from ..base.cache import get_or_build
from ..base.plane_geometry import polygon_segments
from ..base.vectors import as_complex, left_of
from ..environment.geometry.wall_cutting import SolidArea
from ..environment.wall_set import NO_KERBS, Kerbs
from ..scene.model import Scene
from ..traffic.network.build import network_of
from ..traffic.network.network import Network
from ..world.world import World
from .crossing_layout import CrossingLayout, Spans
from .roadway import Roadway

# In metres.
_BELOW, _ABOVE = 1.5, 2.0  # a kerb stops those whose feet are so near its road's height
_OUTSIDE = 0.1  # an edge that has more road so far outside it is no kerb
_PAST_MOUTH = 0.9  # within which a crossing opens the kerb
_LEVEL_STEP = 0.5


def street_layout(scene: Scene) -> "StreetLayout":
    """Returns the layout of a scene that has lanes. It lasts for as long as the network does."""
    network = network_of(scene)
    return get_or_build("streets", network, lambda: StreetLayout(scene, network))


def world_with_kerbs(index: EntityIndex) -> World:
    """Returns a new world, in which walls keep people off the lanes if its scene has both."""
    scene = index.scene
    has_both = scene.lanes and len(network_of(scene).fleets) < len(scene.emitters)
    return World(index, street_layout(scene).kerbs if has_both else NO_KERBS)


class StreetLayout:
    def __init__(self, scene: Scene, network: Network) -> None:
        self._names = [lane.name for lane in scene.lanes]
        self.roadway = Roadway(scene, network)
        self.crossings = CrossingLayout(scene, self.roadway)

    @cached_property
    def kerb_lines(self) -> Floats:
        """The edges of the roadway and the sides of its crossings, as n x 2 x 3."""
        rings = (np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for _, ring in self.roadway.outlines())
        edges = np.concatenate([np.zeros((0, 2, 3)), *rings])
        probes = edges[:, :1] + np.diff(edges, axis=1) * np.array([[0.05], [0.5], [0.95]])
        probes -= _OUTSIDE * left_of(edges[:, 1] - edges[:, 0])[:, None]
        edges = _joined(edges[~self.roadway.covers(probes.reshape(-1, 3)).reshape(-1, 3).all(axis=1)])
        for number in range(len(self.crossings.crossings)):
            edges = _opened(edges, self.crossings.spans.take(np.array([number])))
        return edges

    @cached_property
    def kerbs(self) -> Kerbs:
        lines = self.kerb_lines
        low, high = lines[..., 2].min(axis=1) - _BELOW, lines[..., 2].max(axis=1) + _ABOVE
        solids = [
            SolidArea(
                self._names[lane],
                polygon_segments(ring[:, :2]),
                ring[:, 2].min() - _BELOW,
                ring[:, 2].max() + _ABOVE,
            )
            for lane, ring in self.roadway.outlines()
        ]
        return Kerbs(np.column_stack([lines[..., :2].reshape(-1, 4), 0 * low, low, high]), solids)


def _joined(edges: Floats) -> Floats:
    """Joins edges that follow each other in a straight line, at about one height."""
    steps, levels = as_complex(edges[:, 1] - edges[:, 0]), np.round(edges[:, 0, 2] / _LEVEL_STEP)
    goes_on = (edges[1:, 0] == edges[:-1, 1]).all(axis=1) & (levels[1:] == levels[:-1])
    goes_on &= np.abs(np.angle(steps[1:] * steps[:-1].conj())) < 1e-6
    runs = equal_runs(np.cumsum(np.append(False, ~goes_on))) if len(edges) else []
    return np.array([(edges[first, 0], edges[stop - 1, 1]) for first, stop in runs]).reshape(-1, 2, 3)


def _opened(edges: Floats, span: Spans) -> Floats:
    """Returns the edges with one crossing cut out of them, and with its two sides."""
    local, half = span.local(edges), float(span.half_width[0])
    start, step = local[:, 0], local[:, 1] - local[:, 0]
    run = np.where(np.abs(step.real) < 1e-9, 1e-9, step.real)
    enter, leave = np.sort([(-half - start.real) / run, (half - start.real) / run], axis=0).clip(0, 1)
    middle = start + step * (enter + leave) / 2
    low, high = span.take(np.zeros(len(edges), np.int64)).mouths_at(middle.real)
    is_cut = (enter < leave) & (middle.imag > low - _PAST_MOUTH) & (middle.imag < high + _PAST_MOUTH)
    is_cut &= np.abs(edges[:, 0, 2] - span.center[0, 2]) < _ABOVE
    if not is_cut.any():
        return edges
    cut, shares = edges[is_cut], np.column_stack([enter, leave])[is_cut]
    ends = cut[:, :1] + np.diff(cut, axis=1) * shares[..., None]
    before, after = np.stack([cut[:, 0], ends[:, 0]], axis=1), np.stack([ends[:, 1], cut[:, 1]], axis=1)
    # Each side reaches the very ends of the kerbs that it meets.
    loose, mouths = span.local(ends).ravel(), span.mouths.copy()
    for side, along in enumerate((-half, half)):
        across = loose.imag[np.abs(loose.real - along) < 1e-6]
        mouths[0, :, side] = across.min(initial=mouths[0, 0, side]), across.max(initial=mouths[0, 1, side])
    sides = span._replace(mouths=mouths).corners()[0].swapaxes(0, 1)
    return np.concatenate([edges[~is_cut], before[shares[:, 0] > 0], after[shares[:, 1] < 1], sides])
