"""Surveys a model as a vehicle: how it stands, which way it faces, and which joint moves each piece."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....base.arrays import Bools, Floats, Ints
from ..chassis import LEANS, JointKind, VehicleJoint, euler_matrices, frame_along
from .controls import find_crank, find_fork, find_grip, find_steering_wheel
from .discs import Disc, find_discs, pieces_in
from .front import forward_evidence
from .pieces import ModelMesh, Pieces, split_into_pieces
from .stance import Stance, find_stance, stance_on_one_axle

_LEFT, _UP, _HALF_TURN = (0.0, 1.0, 0.0), np.array([0, 0, 1.0]), np.diag([-1.0, -1, 1, 1])
_CONVENTION = 0.4  # the evidence in facing -Y, as Blender's models do


@dataclass(frozen=True, eq=False)
class Survey:
    """In the model's own unit, with the middle of its footprint at the origin and its front towards +X."""

    matrix: Floats  # takes the model there
    size: Floats  # its length, width and height
    joints: list[VehicleJoint]  # the body comes first
    straighteners: list[Floats]  # for each joint, what puts its pieces straight and on the ground
    joint_of: list[Ints]  # for each mesh, the joint of each vertex
    wheels: list[Disc]  # from front to back
    surface: Floats  # points all over it, but for its wheels
    steering_wheel: Disc | None = None
    grip: Floats | None = None  # the left one of a handlebar
    lean_rises: Floats | None = None  # see `Chassis`

    @property
    def axles(self) -> list[float]:
        """How far ahead each axle is, from front to back."""
        axles: list[float] = []
        for wheel in self.wheels:
            if not axles or axles[-1] - wheel.center[0] > 0.5 * wheel.radius:
                axles.append(float(wheel.center[0]))
        return axles

    @property
    def is_plainly_vehicle(self) -> bool:
        """Whether it has a vehicle's proportions, so that it can be taken for one unasked."""
        axles, (length, _, height) = self.axles, self.size
        if len(axles) < 2 or axles[0] - axles[-1] < 0.3 * length or height > 1.4 * length:
            return False
        return all(0.02 * length < wheel.radius > 0.25 * wheel.width for wheel in self.wheels)


def survey_model(meshes: Sequence[ModelMesh], turn: float = 0) -> Survey:
    """Surveys meshes that have faces. A model with no wheels is taken to be upright and to face -Y.

    The artist's `turn` rotates such a model. Of one with wheels, it can only swap the front and the back.
    """
    pieces, discs, stance = _stand(meshes, turn)
    spinning = [pieces_in(wheel, pieces) for wheel in stance.wheels]
    is_free = ~np.any([np.zeros(len(pieces), bool), *spinning], axis=0)
    stance = _on_its_treads(stance, pieces, spinning)
    matrix, size = _centred(stance, pieces)
    surface = pieces.surface_points(is_free)
    steering, evidence = None, -_CONVENTION * matrix[0, 1] + 0.1 * matrix[0, 0] - 0.1 * matrix[0, 2]
    if stance.wheels:
        wheels, placed = [wheel.moved(matrix) for wheel in stance.wheels], pieces.moved(matrix)
        steering = find_steering_wheel([disc.moved(matrix) for disc in discs], wheels, placed)
        evidence += forward_evidence(placed, surface @ matrix[:3, :3].T + matrix[:3, 3], wheels, steering)
    if stance.wheels and (evidence < 0) != (np.cos(turn) < 0):
        matrix, steering = _HALF_TURN @ matrix, steering and steering.moved(_HALF_TURN)
    wheels = [wheel.moved(matrix) for wheel in stance.wheels]
    order = sorted(
        range(len(wheels)), key=lambda at: (-round(wheels[at].center[0] / size[0], 2), -wheels[at].center[1])
    )
    survey = Survey(
        matrix,
        size,
        [],
        [],
        [],
        [wheels[at] for at in order],
        surface @ matrix[:3, :3].T + matrix[:3, 3],
        steering,
    )
    survey, joint_of = _with_joints(
        survey, pieces.moved(matrix), np.array([spinning[at] for at in order], bool)
    )
    by_vertex = np.append(joint_of, 0)[pieces.piece_of_source]
    ends = np.cumsum([len(mesh.vertices) for mesh in meshes])
    return dataclasses.replace(survey, joint_of=np.split(by_vertex, ends[:-1]))


def _stand(meshes: Sequence[ModelMesh], turn: float) -> tuple[Pieces, list[Disc], Stance]:
    # Exporters split vertices, but welding them may join a wheel to what it touches.
    welded = pieces = split_into_pieces(meshes, welds=True)
    first = discs = find_discs(pieces)
    stance = find_stance(discs, pieces.vertices)
    if not stance and len(pieces := split_into_pieces(meshes, welds=False)) > len(welded):
        stance = find_stance(discs := find_discs(pieces), pieces.vertices)
    if stance:
        return pieces, discs, stance
    upright = Stance([], np.array([np.cos(turn), -np.sin(turn), 0]), _UP, welded.vertices[:, 2].min())
    return welded, first, stance_on_one_axle(first, welded.vertices) or upright


def _on_its_treads(stance: Stance, pieces: Pieces, spinning: list[Bools]) -> Stance:
    """Returns the stance with each wheel as large as all that spins with it, such as blocks of tread."""
    wheels, ground = [], stance.ground
    for wheel, members in zip(stance.wheels, spinning, strict=True):
        offsets = wheel.split(pieces.vertices[members[pieces.piece_of]])[1]
        wheels.append(wheel._replace(radius=float(np.linalg.norm(offsets, axis=1).max(initial=wheel.radius))))
        ground -= (wheels[-1].radius - wheel.radius) / len(spinning)
    return stance._replace(wheels=wheels, ground=ground)


def _centred(stance: Stance, pieces: Pieces) -> tuple[Floats, Floats]:
    """Returns the matrix that puts the middle of the footprint at the origin, and the model's size."""
    matrix = stance.matrix
    points = pieces.moved(matrix).vertices
    low, high = pieces.least(points), pieces.most(points)
    # A card that catches its shadow is no part of its size.
    is_raised = high[:, 2] >= min(0.02 * high[:, 2].max(), high[:, 2].max())
    low, high = low[is_raised].min(axis=0), high[is_raised].max(axis=0)
    sides = [wheel.moved(matrix).center[1] for wheel in stance.wheels] or [low[1], high[1]]
    middle = np.array([low[0] + high[0], min(sides) + max(sides)]) / 2
    matrix[:2, 3] = -middle
    return matrix, np.array([high[0] - low[0], 2 * max(high[1] - middle[1], middle[1] - low[1]), high[2]])


def _with_joints(survey: Survey, pieces: Pieces, spinning: Bools) -> tuple[Survey, Ints]:
    """Adds the joints, and returns each piece's. `spinning` has a mask of pieces for each wheel."""
    wheels, joint_of = survey.wheels, np.zeros(len(pieces), int)
    joints, straighteners = list[VehicleJoint](), list[Floats]()

    def add(
        kind: JointKind, parent: int, rest: Floats, members: Bools, straightener: Floats | None = None
    ) -> int:
        joint_of[members] = len(joints)
        joints.append(VehicleJoint(kind, parent, rest))
        straighteners.append(np.eye(4) if straightener is None else straightener)
        return len(joints) - 1

    is_free = np.asarray(~spinning.reshape(-1, len(pieces)).any(axis=0))
    hubs = np.array([[*wheel.center[:2], wheel.radius] for wheel in wheels] or [[0, 0, 0]])
    add(JointKind.BODY, -1, frame_along((1, 0, 0), hubs.mean(axis=0) * [1, 0, 1]), is_free)
    is_slim = [abs(wheel.center[1]) < 0.3 * wheel.radius > 0.14 * wheel.width for wheel in wheels]
    has_handlebar, fork_joint, grip = len(survey.axles) > 1 and is_slim[0], -1, None
    if has_handlebar:
        grip = find_grip(survey.surface, wheels[0].center)
        if fork := find_fork(pieces, is_free, survey.surface, wheels[0], grip):
            rest = frame_along((np.cos(fork.rake), 0, np.sin(fork.rake)), hubs[0])
            fork_joint = add(JointKind.FORK, -1, rest, fork.pieces, _straightener(wheels[0], hubs[0]))
        if crank := find_crank(pieces, is_free & (joint_of == 0), wheels[0], wheels[-1]):
            axle = add(JointKind.CRANK, 0, frame_along(_LEFT, crank.center), crank.pieces)
            for center, members in crank.pedals:
                add(JointKind.PEDAL, axle, frame_along(_LEFT, center), members)
    elif steering := survey.steering_wheel:
        rest = frame_along(steering.axis * (-1 if steering.axis[0] > 0 else 1), steering.center)
        add(JointKind.STEERING_WHEEL, 0, rest, pieces_in(steering, pieces) & is_free)
    for number, (wheel, hub, members) in enumerate(zip(wheels, hubs, spinning, strict=False)):
        add(
            JointKind.WHEEL,
            -1 if number else fork_joint,
            frame_along(_LEFT, hub),
            members,
            _straightener(wheel, hub),
        )
    rises = _lean_rises(pieces, wheels, spinning) if has_handlebar and all(is_slim) else None
    survey = dataclasses.replace(
        survey, joints=joints, straighteners=straighteners, grip=grip, lean_rises=rises
    )
    return survey, joint_of


def _straightener(wheel: Disc, hub: Floats) -> Floats:
    """Returns the matrix that takes a wheel that was modelled turned or raised to its joint."""
    axis = wheel.axis * (1 if wheel.axis[1] > 0 else -1)
    return frame_along(_LEFT, hub) @ np.linalg.inv(frame_along(axis, wheel.center))


def _lean_rises(pieces: Pieces, wheels: list[Disc], spinning: Bools) -> Floats:
    """Returns how far the shoulder of the widest tyre would sink into the ground at each lean."""
    downs, rises = euler_matrices(np.outer(LEANS, [1, 0, 0]))[:, 1:3, 1], []
    for wheel, members in zip(wheels, spinning, strict=True):
        along, offsets = wheel.split(pieces.vertices[members[pieces.piece_of]])
        section = np.column_stack([np.linalg.norm(offsets, axis=1) - wheel.radius, np.abs(along)])
        rises.append((section @ downs.T).max(axis=0, initial=0))
    return np.mean(rises, axis=0)
