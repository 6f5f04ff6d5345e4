"""Turns the chains that an artist has chosen into the links that are swung."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base import limits, quaternions
from ...base.arrays import Floats, Ints
from ...base.errors import HanibalError, suggest_name
from ..analysis.sampled_rig import joint_positions
from ..posing.chains import BodyShapes, Links
from .body_shapes import depths_in, fit_body_shapes, placed_shapes
from .chains import CHAIN_KINDS, KIND_SETTINGS, Chain
from .figure import Figure, principal_axes

ACROSS, PIVOT, END = range(3)  # the first of `Links.points`
_SHORTEST_LINK = 1e-3  # of the character's height
_MOST_SHAPES = 20
_PARALLEL = 0.5  # the cosine down to which two strands lie side by side
_FARTHEST_NEIGHBOUR = 0.8  # of a strand's length
_WIDEST_BEND = np.radians(65)  # of a link from the one before
_LEFT = np.array([0.0, 1, 0])


class _Strand(NamedTuple):
    links: list[int]
    line: Floats  # its start, and each link's end
    kind: str


def measure_links(figure: Figure, chains: Sequence[Chain]) -> Links:
    """Returns the links of these chains. An error begins with the chain that is at fault."""
    chain_of = _chains_by_joint(figure, chains)
    joints = np.array(sorted(chain_of), np.int64)
    own, above = [chain_of[joint] for joint in joints.tolist()], figure.rig.parents[joints]
    parent = np.where(np.isin(above, joints), np.searchsorted(joints, above), -1)
    anchor, top = above.copy(), np.arange(len(joints))
    for link in np.flatnonzero(parent >= 0).tolist():
        anchor[link], top[link] = anchor[parent[link]], top[parent[link]]
    poses = {joint: figure.modelled_pose(joint) for joint in set(anchor.tolist())}
    modelled = [poses[joint] for joint in anchor.tolist()]
    ends = np.array(list(map(figure.ends_of, joints.tolist(), modelled)))
    reached = quaternions.norm(ends[:, 1] - ends[:, 0])
    for link in np.flatnonzero(parent >= 0).tolist():
        reached[link] += reached[parent[link]]
    length = np.array([reached[top == each].max() for each in top])
    if (length < _SHORTEST_LINK * figure.height).any():
        raise HanibalError(f'"{own[length.argmin()].bone}" has no length to swing. Choose a longer bone.')
    share, strands = (reached / length).clip(0.02), _strands(parent, ends, own)
    neighbours = _neighbours(strands)
    sheet, last, across = top.copy(), top.copy(), np.zeros((len(joints), 3))
    for one, other in neighbours:
        sheet[sheet == sheet[strands[other].links[0]]] = sheet[strands[one].links[0]]
    for strand in strands:
        on_sheet = np.isin(figure.skin.owners, joints[sheet == sheet[strand.links[0]]])
        last[strand.links] = strand.links[-1]
        across[strand.links] = _across(strand, figure.skin_in(modelled[strand.links[0]], on_sheet))
    frames = np.array([pose[joint] for pose, joint in zip(modelled, joints, strict=True)])
    points = np.array(
        [_points_of(figure, *each) for each in zip(joints, modelled, ends, across, strict=True)]
    )
    points = points @ np.linalg.pinv(frames).swapaxes(1, 2)
    holder = np.array([_holder_of(figure, own[link], joints[link], joints, ends[link, 1]) for link in last])
    tips = np.column_stack([ends[last, 1], np.ones(len(last))])
    held_at = np.array(
        [np.linalg.pinv(modelled[link][holder[link]]) @ tips[link] for link in range(len(last))]
    )
    standing = points @ figure.standing[joints].swapaxes(1, 2)
    carried = np.stack([standing[:, END], np.tile(np.eye(4)[2], (len(joints), 1))], axis=1)
    kinds = [CHAIN_KINDS[chain.kind] for chain in own]
    widest = np.radians([kind.widest_swing for kind in kinds])
    shapes = _shapes_in_reach(figure, joints, ends[top, 0], length)
    return Links(
        joint=joints,
        parent=parent,
        anchor=anchor,
        points=points,
        carried=carried @ np.linalg.pinv(figure.standing[anchor]).swapaxes(1, 2),
        length=length,
        share=share,
        last=last,
        holder=holder,
        held_at=held_at,
        sheet=sheet,
        ties=_ties([(strands[one], strands[other]) for one, other in neighbours], share),
        is_off_centre=~figure.rig.is_bone[joints],
        is_hinged=np.array([chain.kind == "banner" for chain in own]),
        widest_swing=np.where((parent < 0) | (holder >= 0), widest, _WIDEST_BEND),
        flutter=np.array([kind.flutter for kind in kinds], float),
        settings=np.array([[getattr(chain, name) for name in KIND_SETTINGS] for chain in own], float),
        shapes=shapes,
        sunk=np.array([_sunk(figure, shapes, *each) for each in zip(joints, modelled, points, strict=True)]),
    )


def first_joint_of(figure: Figure, bone: str) -> int:
    """Returns the joint from which a chain hangs down. Raises if that cannot swing."""
    if (joint := figure.joint_named(bone)) is None:
        raise HanibalError(f'"{bone}" is none of its bones. {suggest_name(bone, figure.rig.names)}')
    if not figure.carries_skin[joint]:
        raise HanibalError(f'"{bone}" moves none of its mesh. Choose a bone that has weights.')
    if figure.is_body[joint] or figure.rig.parents[joint] < 0:
        raise HanibalError(f'"{bone}" is part of its body. Choose the first bone of a cape or a tail.')
    if not figure.rig.is_bone[joint] and not figure.own_skin(joint).any():
        raise HanibalError(f'"{bone}" is moved by bones. Choose the first of those.')
    return joint


def _chains_by_joint(figure: Figure, chains: Sequence[Chain]) -> dict[int, Chain]:
    """Returns the chain of each joint that swings. One that starts inside another takes over from there."""
    found = {}
    for first, chain in sorted({first_joint_of(figure, chain.bone): chain for chain in chains}.items()):
        waiting = [first]
        while waiting:
            found[joint := waiting.pop()] = chain
            waiting += figure.bones_below(joint)
    if len(found) > limits.CHAIN_LINKS:
        raise HanibalError(f"over {limits.CHAIN_LINKS} bones would swing. Remove some chains.")
    return found


def _strands(parent: Ints, ends: Floats, chains: list[Chain]) -> list[_Strand]:
    runs: list[list[int]] = []
    for link, above in enumerate(parent.tolist()):
        if above >= 0 and (parent == above).sum() == 1 and chains[above] is chains[link]:
            next(run for run in runs if run[-1] == above).append(link)
        else:
            runs.append([link])
    return [_Strand(run, np.vstack([ends[run[0], 0], ends[run, 1]]), chains[run[0]].kind) for run in runs]


def _neighbours(strands: list[_Strand]) -> list[tuple[int, int]]:
    """Returns the pairs of strands of one cloth between which no other lies."""
    starts, tips = (np.array([strand.line[end] for strand in strands]) for end in (0, -1))
    apart, along = quaternions.norm((starts + tips)[:, None] - (starts + tips)) / 2, tips - starts
    kinds, lengths = np.array([strand.kind for strand in strands]), quaternions.norm(along)
    is_beside = (kinds[:, None] == kinds) & np.isin(kinds, ("cape", "banner"))
    is_beside &= along @ along.T > _PARALLEL * np.outer(lengths, lengths)
    is_beside &= quaternions.norm(starts[:, None] - starts) < _FARTHEST_NEIGHBOUR * np.minimum.outer(
        lengths, lengths
    )
    apart[~is_beside] = np.inf
    pairs = itertools.combinations(range(len(strands)), 2)
    return [
        (one, other)
        for one, other in pairs
        if is_beside[one, other] and np.maximum(apart[one], apart[other]).min() >= apart[one, other]
    ]


def _ties(neighbours: list[tuple[_Strand, _Strand]], share: Floats) -> Ints:
    """Ties each link of a strand to the one of its neighbour that is as far along."""
    ties = set()
    for one, other in (order for pair in neighbours for order in (pair, pair[::-1])):
        for link in one.links:
            ties.add(tuple(sorted((link, other.links[np.abs(share[other.links] - share[link]).argmin()]))))
    return np.array(sorted(ties), np.int64).reshape(-1, 2)


def _across(strand: _Strand, cloth: Floats) -> Floats:
    """Returns the direction in which a strand's sheet is widest. For a banner, that is along its staff."""
    along = quaternions.normalized(strand.line[-1] - strand.line[0])
    if strand.kind in ("cape", "banner") and len(cloth) > 2:
        return np.asarray(principal_axes(cloth - np.outer(cloth @ along, along))[0][0])
    usual = quaternions.UP if strand.kind == "banner" else _LEFT + quaternions.cross(along, _LEFT)
    return quaternions.normalized(usual - along * (usual @ along))


def _points_of(figure: Figure, joint: int, pose: Floats, ends: Floats, across: Floats) -> Floats:
    """Returns one link's `Links.points`, in the world."""
    (start, end), skin = ends, figure.skin_in(pose, figure.own_skin(joint))
    along = quaternions.normalized(end - start)
    far = np.vstack([end, skin[(skin - start) @ along > 0.4 * quaternions.norm(end - start)]])
    # A bone may have a share in skin that lies well beyond it.
    far -= np.outer(((far - end) @ along).clip(0), along)
    sides = np.array([across, quaternions.cross(along, across)])
    outermost = far[(far @ np.vstack([sides, -sides]).T).argmax(axis=0)]
    points = np.vstack([across, start, end, (start + end) / 2, outermost])
    return np.column_stack([points, np.arange(len(points)) != ACROSS])


def _holder_of(figure: Figure, chain: Chain, last: int, swinging: Ints, tip: Floats) -> int:
    """Returns the joint that holds the end of a rein, or -1 for any other chain."""
    if chain.kind != "rein":
        return -1
    if chain.held_by:
        holder = figure.joint_named(chain.held_by)
        if holder is None or figure.rig.is_under[holder, swinging].any():
            raise HanibalError(
                f'"{chain.bone}" cannot be held by "{chain.held_by}". Choose a bone of the body.'
            )
        return holder
    if (sharer := figure.sharer_of_end(last)) is not None:
        return sharer
    is_firm = np.asarray(~figure.rig.is_under[:, swinging].any(axis=1))
    pose, owners = (
        figure.modelled_pose(figure.body_joint_above(last)),
        figure.skin.owners[is_firm[figure.skin.owners]],
    )
    points = np.vstack([figure.skin_in(pose, is_firm[figure.skin.owners]), joint_positions(pose)[is_firm]])
    return int(np.append(owners, np.flatnonzero(is_firm))[quaternions.norm(points - tip).argmin()])


def _shapes_in_reach(figure: Figure, swinging: Ints, roots: Floats, lengths: Floats) -> BodyShapes:
    """Returns the shapes that are nearest to the chains. A limb may come from well beyond their length."""
    shapes = fit_body_shapes(figure, swinging)
    distances = -depths_in(placed_shapes(shapes, figure.standing[None])[0], roots) / lengths[:, None]
    nearest = np.argsort(distances.min(axis=0), kind="stable")[:_MOST_SHAPES]
    nearest = np.sort(nearest[distances.min(axis=0)[nearest] < 2])
    return BodyShapes(shapes.joints[nearest], shapes.boxes[nearest])


def _sunk(figure: Figure, shapes: BodyShapes, joint: int, modelled: Floats, points: Floats) -> Floats:
    """Returns how deep a link may lie in each shape: as deep as it does at rest or in the idle."""
    depths = [
        depths_in(placed_shapes(shapes, pose[None])[0], points[END:] @ pose[joint, :3].T)
        for pose in (modelled, figure.standing)
    ]
    return np.asarray(np.maximum(*depths).clip(0))
