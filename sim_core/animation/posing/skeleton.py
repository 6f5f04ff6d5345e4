"""A character's whole skeleton with its sampled clips, posed as Blender's NLA will pose it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ...base import jit, quaternions
from ...base.arrays import Bools, Floats, Ints, as_kernel_array
from ...base.matrices import TransformParts
from ..playback.layers import CLIPS_B, GESTURES_A, Layers
from .chains import BodyShapes, Links
from .grips import Grips
from .ragdoll_rig import RagdollRig
from .seating import Seating
from .trunk import Trunk

# The columns of a local transform.
LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)


class Sole(NamedTuple):
    """A foot that stands flat, seen from above. The first three are distances ahead of the ankle."""

    heel: float
    toe: float  # the joint; 0 if it has none
    tip: float
    half_width: float

    @property
    def length(self) -> float:
        return self.tip - self.heel


class LegChains(NamedTuple):
    """An entry for each leg. Joints are indices into the skeleton's."""

    hip: Ints
    knee: Ints
    ankle: Ints
    toe: Ints  # the ankle again, where it has none
    hinge: Floats  # the axis about which its knee bends, in the hip's frame
    length: Floats
    soles: Floats  # legs x (ankle, toe) x points x 3: the outermost of the mesh, in that joint's frame
    outlines: Floats  # legs x the fields of `Sole`


class NeckChain(NamedTuple):
    heads: Ints  # more than one where a rig has several bones in the head's place
    neck: int | None
    ahead: Floats  # the direction in which the face points, in the first head's frame
    limits: tuple[float, float]  # radians to the side, and up or down


class FootCurves:
    """The columns of `Skeleton.foot_curves`. All but the first and the floors are 0 unless a clip strides."""

    CONTACT = 0  # 1 while it is down
    SWING = 1  # how far the ankle is ahead of its mean, in the clip's direction
    FLOORS = slice(
        2, 5
    )  # its joints' least heights, and the height of its sole where that is below the floor
    STRIDES = 5  # 1 throughout
    DIRECTION = slice(6, 8)  # the cosine and the sine of the clip's
    REACH = 8  # half of the swing's range, unless the clip itself goes sideways
    TRACK = 9  # how far the ankle is to the left of the middle of all feet, on average
    ARC = 10  # rises from 0 to 1 and falls again while it is in the air
    PIVOT = slice(11, 13)  # the x and y that make a turn's steps to one side go round the agent instead
    COLUMNS = 13


@dataclass(frozen=True, eq=False)
class Steps:
    """How the feet move in each clip. In a gait, that is with Lock Feet, straight ahead at an even speed."""

    joints: Ints  # feet x (ankle, toe); for a stiff limb, its tip twice
    curves: Floats  # samples x feet x the columns below

    CONTACT: ClassVar = 0  # at least a half while it is down
    BEARING: ClassVar = 1  # the same in a gait, but easing in before and out after
    GAIT: ClassVar = 2  # 1 throughout a gait
    SWING: ClassVar = 3  # in a gait, how far the locked ankle is ahead of its mean, without the foot's roll
    PLACE: ClassVar = slice(4, 6)  # the x and y that the clip itself gives the ankle
    FLOORS: ClassVar = slice(6, 8)  # the ankle's and the toe's least heights
    LOCK: ClassVar = slice(8, 12)  # in a gait, the offsets from `plant_feet`
    COLUMNS: ClassVar = 12


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints and clips in metres, for an agent of size 1 that stands at the origin and faces +X.

    The joints are all the character's bones and objects, and then the tip of each limb that has no foot.
    All clips' samples lie end to end, and the idle's come first.
    """

    names: Sequence[str]
    parents: Ints  # each comes before its children; -1 for the agent itself
    spans: Mapping[str, tuple[int, int]]  # each clip's first and last sample
    poses: Floats  # samples x joints x 10: location, rotation and scale in the parent's frame
    gesture_masks: Mapping[str, Bools]  # the joints that each clip covers when it plays as a gesture
    location_axes: Floats  # joints x 3 x 3: from metres along its parent's axes to its own location
    foot_curves: Floats  # samples x legs x the columns of `FootCurves`
    legs: LegChains | None  # None if its feet are not locked
    neck: NeckChain | None
    steps: Steps | None = None  # None if it has no feet, or they are not locked
    grips: Grips | None = None  # None if it never holds an item
    seating: Seating | None = None  # None if it never sits on a place's seat
    sitting_legs: LegChains | None = None  # given with `seating`, whether or not its feet are locked
    trunk: Trunk | None = None  # None if it has no gait, or its feet are not locked
    ragdoll: RagdollRig | None = None  # None if it never falls as one
    links: Links | None = None  # None if nothing of it swings
    shapes: BodyShapes | None = None  # of a mount, for the chains of its riders

    @property
    def tops(self) -> list[int]:
        """The joints that hang from the agent itself, and so move all of it between them."""
        return [int(joint) for joint in np.flatnonzero(self.parents < 0)]

    def seated_clips(self) -> list[str]:
        """Returns the names of the clips that end on a seat, if it is ever fitted to one."""
        curves = self.seating.curves[:, 0, Seating.BACK] if self.seating else np.zeros(len(self.poses))
        return [name for name, (_, last) in self.spans.items() if curves[last] > 0.5]

    def path_to(self, joint: int) -> list[int]:
        """Returns the joints from the top of the hierarchy down to this one."""
        return [] if joint < 0 else [*self.path_to(int(self.parents[joint])), joint]

    def local_poses(self, layers: Layers, clip_names: Sequence[str], joints: Ints | None = None) -> Floats:
        """Returns the layers' blend as rows x joints x 10. Given `joints`, it has only those."""
        joints = np.arange(len(self.parents)) if joints is None else joints
        uncovered = np.zeros(len(self.parents), bool)
        masks = np.array([self.gesture_masks.get(name, uncovered) for name in (*clip_names, "")])
        return self._blended(self.poses, layers, clip_names, joints, masks)

    def curves_in(self, curves: Floats, layers: Layers, clip_names: Sequence[str]) -> Floats:
        """Returns the blend of `foot_curves` or of the steps' curves, before any blend towards the idle."""
        feet, unshortened = np.arange(curves.shape[1]), layers._replace(idle_blend=0 * layers.idle_blend)
        return self._blended(
            curves, unshortened, clip_names, feet, np.zeros((len(clip_names) + 1, len(feet)), bool)
        )

    def world_poses(self, local: Floats, root: TransformParts, joints: Ints | None = None) -> TransformParts:
        """Returns the joints' world transforms as rows x joints. `joints` must include their ancestors.

        Scales are multiplied axis by axis, so a joint is exact on its clip's samples but has no shear.
        """
        joints = np.arange(len(self.parents)) if joints is None else joints
        world = TransformParts(*(local[..., part].copy() for part in (LOCATION, ROTATION, SCALE)))
        world.rotation[:] = quaternions.normalized(world.rotation)
        parents = np.where(self.parents[joints] < 0, -1, np.searchsorted(joints, self.parents[joints]))
        for joint, parent in enumerate(parents.tolist()):
            location, rotation, scale = root if parent < 0 else (part[:, parent] for part in world)
            world.location[:, joint] = location + quaternions.rotate(
                rotation, scale * world.location[:, joint]
            )
            world.rotation[:, joint] = quaternions.multiply(rotation, world.rotation[:, joint])
            world.scale[:, joint] *= scale
        return world

    def _blended(
        self, table: Floats, layers: Layers, clip_names: Sequence[str], columns: Ints, masks: Bools
    ) -> Floats:
        spans = np.array([*(self.spans.get(name, (0, 0)) for name in clip_names), (0, 0)], float)[layers.clip]
        samples = spans[..., 0] + (spans[..., 1] - spans[..., 0]) * layers.time
        clip, columns = as_kernel_array(layers.clip, np.int64), as_kernel_array(columns, np.int64)
        table, samples, weight, idle_blend = map(
            as_kernel_array, (table, samples, layers.weight, layers.idle_blend)
        )
        return _blend(table, clip, samples, weight, idle_blend, columns, masks)


@jit.kernel()
def _blend(
    table: Floats, clip: Ints, sample: Floats, weight: Floats, idle_blend: Floats, columns: Ints, masks: Bools
) -> Floats:
    """Blends the tracks' samples linearly and part by part, as the NLA does. The idle's first lies below."""
    blended = np.empty((len(clip), len(columns), table.shape[2]))
    for row in range(len(clip)):
        for index, column in enumerate(columns):
            values = blended[row, index]
            for part in range(len(values)):
                values[part] = table[0, column, part]
            for track in range(clip.shape[1]):
                if weight[row, track] and (track < GESTURES_A or masks[clip[row, track], column]):
                    _blend_in(values, table, sample[row, track], column, weight[row, track])
                if track == CLIPS_B and idle_blend[row]:
                    _blend_in(values, table, 0.0, column, idle_blend[row])
    return blended


@jit.helper
def _blend_in(values: Floats, table: Floats, sample: float, column: int, weight: float) -> None:
    before = min(int(sample), len(table) - 2)
    for part in range(len(values)):
        earlier, later = table[before, column, part], table[before + 1, column, part]
        values[part] += (earlier + (later - earlier) * (sample - before) - values[part]) * weight
