"""One Rapier world, for awake bodies that are near each other. Its own origin keeps 32-bit numbers exact."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import rapier3d as rapier

from ..base import quaternions
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.matrices import decompose
from ..base.physics import GRAVITY
from .bodies import Awake, Figure
from .models import hull_shapes
from .muscles import Motors
from .pieces import LOOK_AHEAD
from .props import Kind, Prop, isometry
from .scenery import Scenery

_AXES = rapier.JointAxis.ANG_X, rapier.JointAxis.ANG_Y, rapier.JointAxis.ANG_Z
_MASKS = rapier.JointAxesMask.ANG_X, rapier.JointAxesMask.ANG_Y, rapier.JointAxesMask.ANG_Z
_BITS = 32
_FEWEST_STEPS, _MOST_STEPS, _STRIDE = 2, 8, 0.1  # Rapier's steps in a tick, and the metres moved in one
_SUBSTEPS, _ITERATIONS = 10, 4  # of the solver: in a tick, at least, and in each of those
_MANY = 32  # bodies, from which more threads pay
_CORRECTING_SPEED = 15.0  # the most at which the solver undoes an error. It applies to angles too
_FAR = 1.0  # metres: more than anything moves in a step
_SLOW_SET = 0.7  # metres a second
_TOUCHING = 0.015  # metres
_POSE_BYTES = np.dtype([("header", "V8"), ("rotation", "<f4", 4), ("origin", "<f4", 3)])


class _Handles(NamedTuple):
    parts: list[rapier.RigidBodyHandle]
    joints: list[rapier.ImpulseJointHandle]  # of all parts but the first


class SavedArena(NamedTuple):
    origin: Floats
    floor: float | None
    world: bytes
    bodies: dict[int, _Handles]
    props: dict[Hashable, rapier.RigidBodyHandle]


class Arena:
    """Holds awake bodies by their ids, and the props near them. Positions are given in the world."""

    def __init__(self, scenery: Scenery, saved: SavedArena) -> None:
        self._scenery, self.origin, self.floor = scenery, saved.origin, saved.floor
        self._world = rapier.PhysicsWorld.restore(saved.world)
        self._world.physics_pipeline.counters.disable()
        self._threads: int | None = None
        self.bodies, self._props = dict(saved.bodies), dict(saved.props)
        self._parts = {number: self._views(handles) for number, handles in self.bodies.items()}
        # Each set of groups that obstacles are meant for has a bit. Any beyond those stop everybody.
        self._bits = dict(zip(scenery.audiences, range(len(Kind), _BITS), strict=False))

    @classmethod
    def empty(cls, scenery: Scenery, origin: Floats, floor: float | None) -> "Arena":
        """Returns a new arena, with an endless floor at some height or with none."""
        world = rapier.PhysicsWorld((0, 0, -GRAVITY))
        settings = world.integration_parameters
        settings.num_internal_pgs_iterations, settings.warmstart_joints = _ITERATIONS, True
        settings.normalized_max_corrective_velocity = _CORRECTING_SPEED
        # By default, a long part's tip sinks in before its contacts are renewed, and bodies creep downhill.
        settings.normalized_prediction_distance = settings.normalized_contact_recycle_distance = LOOK_AHEAD
        settings.friction_in_bias_pass = True
        return cls(scenery, SavedArena(origin, floor, world.snapshot(), {}, {}))

    def saved(self) -> SavedArena:
        return SavedArena(
            self.origin, self.floor, self._world.snapshot(), dict(self.bodies), dict(self._props)
        )

    def add(self, number: int, body: Awake, velocities: Floats, spins: Floats) -> None:
        """Adds a body in its pose, with these velocities of its parts' centres."""
        world, (model, size, *_), pose = self._world, body.figure, body.pose
        handles = _Handles([], [])
        for index, shapes in enumerate(hull_shapes(model, size)):
            part = (
                rapier.RigidBody.dynamic()
                .additional_mass_properties(_mass(body.figure, index, 1))
                .can_sleep(False)
            )
            part = part.position(isometry(pose.origins[index] - self.origin, pose.rotations[index]))
            part = part.linvel(velocities[index].tolist()).angvel(spins[index].tolist())
            part = part.gyroscopic_forces(False)
            colliders = [
                rapier.Collider.new(shape)
                .density(0)
                .friction_combine_rule(rapier.CoefficientCombineRule.MAX)
                .user_data(_tag(Kind.BODY, number))
                for shape in shapes
            ]
            handles.parts.append(world.add_body(part, [*colliders]))
        for index, (parent, each) in enumerate(
            zip(model.parents[1:].tolist(), model.parts[1:], strict=True), 1
        ):
            joint = rapier.GenericJoint(rapier.JointAxesMask.LIN_AXES)
            joint.local_frame1 = isometry((each.origin - model.origins[parent]) * size, each.parent_frame)
            joint.local_frame2, joint.contacts_enabled = isometry(np.zeros(3), each.frame), False
            for axis, mask, limit in zip(_AXES, _MASKS, each.limits.tolist(), strict=True):
                if limit:
                    joint.set_limits(axis, -limit, limit)
                    joint.set_motor_model(axis, rapier.MotorModel.FORCE_BASED)
                else:
                    joint.lock_axes(mask)
            handles.joints.append(
                world.impulse_joints.insert(handles.parts[parent], handles.parts[index], joint)
            )
        # A joint that holds nothing is Rapier's way to keep one pair from colliding.
        loose = rapier.GenericJoint(rapier.JointAxesMask.empty())
        loose.contacts_enabled = False
        for first, second in model.ragdoll.overlaps.tolist():
            if first != model.parents[second] and second != model.parents[first]:
                world.impulse_joints.insert(handles.parts[first], handles.parts[second], loose)
        self.bodies[number], self._parts[number] = handles, self._views(handles)
        self.set_groups(number, body)

    def remove(self, number: int) -> None:
        del self._parts[number]
        for handle in self.bodies.pop(number).parts:
            self._world.remove_body(handle)

    def push(self, number: int, changes: Floats) -> None:
        for part, change in zip(self._parts[number], changes.tolist(), strict=True):
            part.linvel = part.linvel + change

    def guard(self, number: int, body: Awake, set_speed: float) -> None:
        """Keeps a body from passing through moving parts of the set. With none near, their speed is -1.

        Rapier sweeps fast parts against fixed things by itself. Its sweep goes wrong against a floor that
        rises quickly, so there contacts are only made a step early.
        """
        if (guards := (set_speed >= 0, 0 <= set_speed < _SLOW_SET)) != body.guards:
            body.guards = guards
            for part in self._parts[number]:
                part.soft_ccd_prediction, part.ccd_enabled = _FAR * guards[0], guards[1]

    def set_groups(self, number: int, body: Awake) -> None:
        """Says what each of a body's parts collides with."""
        always = [Kind.GROUND, Kind.BODY, *([] if body.passes_movers else [Kind.MOVER])]
        emitter = body.figure.emitter
        heeded = [bit for groups, bit in self._bits.items() if self._scenery.is_heeded(groups, emitter)]
        stuck, free = _groups(Kind.BODY, always), _groups(Kind.BODY, [*always, Kind.OBSTACLE, *heeded])
        for index, part in enumerate(self._parts[number]):
            for handle in part.colliders:
                is_stuck = body.stuck is not None and body.stuck[index]
                self._world.colliders[handle].collision_groups = stuck if is_stuck else free

    def set_motors(self, number: int, body: Awake, motors: Motors) -> None:
        joints, colliders = self._world.impulse_joints, self._world.colliders
        columns = body.figure.model.limits, motors.targets, motors.stiffness, motors.damping, motors.strength
        rows = zip(self.bodies[number].joints, *(column[1:].tolist() for column in columns), strict=True)
        for handle, limits, targets, stiffness, damping, strength in rows:
            joint = joints[handle].data
            for axis, limit, target in zip(_AXES, limits, targets, strict=True):
                if limit:
                    joint.set_motor(axis, target, 0, stiffness, damping)
                    joint.set_motor_max_force(axis, strength)
        for index, part in enumerate(self._parts[number]):
            part.angular_damping = motors.drag
            if motors.heft != body.heft:
                part.set_additional_mass_properties(_mass(body.figure, index, motors.heft))
            for collider in part.colliders:
                colliders[collider].friction = motors.grip
        body.heft, chest = motors.heft, self._parts[number][body.figure.model.chest]
        chest.reset_torques()
        chest.add_torque(motors.toppling.tolist())

    def step(self, props: list[Prop], speed: float) -> None:
        """Advances one tick among these props. `speed` is that of the fastest part."""
        speed = max(speed, self._place(props))
        if (threads := threads_for(len(self.bodies))) != self._threads:
            self._world.set_num_threads(threads)
            self._threads = threads
        steps = min(max(math.ceil(speed * DT / _STRIDE), _FEWEST_STEPS), _MOST_STEPS)
        settings = self._world.integration_parameters
        settings.dt, settings.num_solver_iterations = DT / steps, max(math.ceil(_SUBSTEPS / steps), 2)
        advance(self._world, steps)

    def poses(self, numbers: list[int]) -> tuple[Floats, Floats]:
        """Returns the origins and rotations (bodies x parts) of some bodies that have the same model."""
        blob = b"".join([part.position.to_bytes() for number in numbers for part in self._parts[number]])
        poses = np.frombuffer(blob, _POSE_BYTES).reshape(len(numbers), -1)
        rotations = quaternions.normalized(poses["rotation"][..., [3, 0, 1, 2]].astype(float))
        return poses["origin"] + self.origin, rotations

    def supports(self, number: int) -> tuple[frozenset[int], frozenset[int]]:
        """Returns the ids of the other bodies, and of the movers, that a body lies on."""
        world, found = self._world, set()
        for handle in (handle for part in self._parts[number] for handle in part.colliders):
            for pair in world.narrow_phase.contact_pairs_with(handle):
                if pair.has_any_active_contact:
                    other, sign = (pair.collider2, -1) if pair.collider1 == handle else (pair.collider1, 1)
                    tag = world.colliders[other].user_data
                    if tag % len(Kind) >= Kind.MOVER and tag not in found and tag != _tag(Kind.BODY, number):
                        for manifold in pair.manifolds:
                            touches = any(point.dist < _TOUCHING for point in manifold.points)
                            if touches and sign * manifold.data.normal.z > -0.1:
                                found.add(tag)
        bodies, movers = (
            frozenset(tag // len(Kind) for tag in found if tag % len(Kind) == kind)
            for kind in (Kind.BODY, Kind.MOVER)
        )
        return bodies, movers

    def _views(self, handles: _Handles) -> list[rapier.RigidBody]:
        return [self._world.rigid_bodies[handle] for handle in handles.parts]

    def _place(self, props: list[Prop]) -> float:
        """Makes these the arena's props, each moving as it does in this tick. Returns their highest speed."""
        wanted = {prop.key for prop in props}
        for key in [key for key in self._props if key not in wanted]:
            self._world.remove_body(self._props.pop(key))
        if not (props := [prop for prop in props if not (prop.is_fixed and prop.key in self._props)]):
            return 0.0
        places, turns, _ = decompose(np.array([(prop.now, prop.then) for prop in props]))
        velocities = (places[:, 1] - places[:, 0]) / DT
        turn = quaternions.multiply(turns[:, 1], quaternions.inverse(turns[:, 0]))
        angles = 2 * np.arcsin(quaternions.norm(turn[:, 1:]).clip(max=1)) * np.sign(turn[:, 0])
        spins = quaternions.normalized(turn[:, 1:]) * angles[:, None] / DT
        for row, prop in enumerate(props):
            place = isometry(places[row, 0] - self.origin, turns[row, 0])
            if prop.key not in self._props:
                self._props[prop.key] = self._add_prop(prop, place)
            if not prop.is_fixed:
                body = self._world.rigid_bodies[self._props[prop.key]]
                body.position, body.linvel, body.angvel = place, velocities[row].tolist(), spins[row].tolist()
        return float(quaternions.norm(velocities).max())

    def _add_prop(self, prop: Prop, place: rapier.Isometry3) -> rapier.RigidBodyHandle:
        body = rapier.RigidBody.fixed() if prop.is_fixed else rapier.RigidBody.kinematic_velocity_based()
        groups, tag = (
            _groups(self._bits.get(prop.heeded_by, prop.kind), [Kind.BODY]),
            _tag(prop.kind, prop.id),
        )
        colliders = [
            rapier.Collider.new(shape)
            .position(at)
            .density(0)
            .friction(0)
            .collision_groups(groups)
            .user_data(tag)
            for shape, at in prop.shapes()
        ]
        return self._world.add_body(
            body.position(place).can_sleep(False).soft_ccd_prediction(_FAR), [*colliders]
        )


def advance(world: rapier.PhysicsWorld, steps: int) -> None:
    """Does all of Rapier's own work in a tick."""
    for _ in range(steps):
        world.step()


def threads_for(bodies: int) -> int | None:
    """Returns how many threads are to step so many bodies, or None for all. The result is the same."""
    return None if bodies >= _MANY else 1


def _mass(figure: Figure, part: int, heft: float) -> rapier.MassProperties:
    model, size = figure.model, figure.size
    return rapier.MassProperties(
        (model.centres[part] * size).tolist(),
        model.masses[part] * size**3,
        (model.moments[part] * size**5 * heft).tolist(),
        rapier.Rotation3(*model.moment_frames[part].tolist()),
    )


def _tag(kind: Kind, number: int) -> int:
    return number * len(Kind) + kind


def _groups(bit: int, others: Iterable[int]) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(1 << bit), rapier.Group(sum(1 << other for other in others)))
