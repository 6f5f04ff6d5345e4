"""Hands agents to the ragdolls' physics, and keeps their columns up with it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..agents.fall_columns import DISCS, Fall
from ..agents.heights import STAND_IN_HEIGHT
from ..agents.ride_columns import Ride
from ..animation.playback.imposed import SEAT, Stage
from ..animation.playback.rides import SEAT_POINTS, STANDING
from ..animation.ragdolls.part_poses import pose_in_clip
from ..animation.ragdolls.standard import ragdoll_of
from ..base import quaternions
from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex, rotate_z
from ..environment.geometry.deck_frames import WORLD, deck_of, headings_in_world, in_world, transformed
from ..environment.targets import Leaving
from ..ragdolls.availability import why_no_rapier
from ..ragdolls.states import Movers, Pose
from ..recording.recording import agent_name
from ..scene.actions.falls import FALLING_CLIPS, FROM_BACK, FROM_FRONT
from ..scene.character import Character
from ..scene.ragdoll import Ragdoll
from ..world.world import World
from .stages import ALONG, clips_for, enter, heights_of
from .take_over import Moment, pushed_parts, start_from

if TYPE_CHECKING:
    from ..ragdolls.physics import RagdollPhysics, SavedPhysics

_CLOSING = 0.85  # of the way from the pelvis to where its agent stood, which is left after each tick
_LEAST_RADIUS = 0.11  # of a body's height, for the discs that cover it


class SavedBodies(NamedTuple):
    physics: "SavedPhysics | None"
    reasons: dict[str, str]


class LimpBodies:
    """Holds the physics, in which a body's id is its agent's entity number. It is made on the first fall."""

    def __init__(self, world: World) -> None:
        self._world, self._ragdolls = world, dict[int, Ragdoll | None]()
        self._physics: RagdollPhysics | None = None
        self._characters: list[Character | None] = [*world.scene.characters.values(), None]
        self.reasons: dict[str, str] = {}  # why agents have played a fall instead, once for each cause

    def ragdoll(self, index: int) -> Ragdoll | None:
        """Returns the ragdoll of the character with this index, or of an agent that has none."""
        if index not in self._ragdolls:
            character = self._characters[index]
            self._ragdolls[index] = ragdoll_of(character, (character and character.height) or STAND_IN_HEIGHT)
        return self._ragdolls[index]

    def saved(self) -> SavedBodies:
        return SavedBodies(None if self._physics is None else self._physics.saved(), dict(self.reasons))

    def restore(self, saved: SavedBodies) -> None:
        self.reasons = dict(saved.reasons)
        if saved.physics is None:
            self._physics = None
        else:
            self._started().restore(saved.physics)

    def add(self, rows: Ints) -> dict[int, Pose]:
        """Makes these agents limp as far as that can be done, and returns their poses by entity."""
        world, agents, poses = self._world, self._world.agents, {}
        if reason := len(rows) and why_no_rapier():
            self.reasons.setdefault("rapier", reason)
            return {}
        pushes = self._pushes_in_world(rows)
        for row, moment, push in zip(rows.tolist(), self._moments(rows), pushes, strict=True):
            character, entity = self._characters[agents.character[row]], int(agents.entity[row])
            if not (ragdoll := self.ragdoll(agents.character[row])):
                assert character
                why = character.why_no_ragdoll or "it is a vehicle."
                reason = f'Character "{character.name}" plays a fall instead of going limp, since {why}'
                self.reasons.setdefault(f"of {character.name}", reason)
                continue
            start = start_from(
                character, ragdoll, moment, push, agents.push_height[row], int(agents.key[row])
            )
            start = start._replace(emitter=int(agents.emitter[row]), floor=agents.fall_floor[row])
            if self._started().add(entity, start, world.time):
                agents.is_limp[row], poses[entity] = True, self._started().pose(entity)
                agents.fall_aim[row, :2] = (moment.position - start.origins[0])[:2]
            else:
                who = agent_name(world.scene.emitters[agents.emitter[row]].name, agents.birth_number[row])
                reason = f'"{who}" was inside the set as it fell on frame {world.frame}, so it plays a fall'
                self.reasons.setdefault("inside", f"{reason} instead of going limp. Give it more room.")
        return poses

    def add_still(self, number: int, ragdoll: Ragdoll, size: float, pose: Pose) -> None:
        """Lays down a body that belongs to no agent here, and never moves. Its number is negative."""
        if not why_no_rapier():
            self._started().add_still(number, ragdoll, size, pose, self._world.time)

    def push(self, rows: Ints) -> None:
        """Throws agents who are limp already."""
        agents = self._world.agents
        for row, push in zip(rows.tolist(), self._pushes_in_world(rows), strict=True):
            entity, ragdoll = int(agents.entity[row]), self.ragdoll(agents.character[row])
            assert ragdoll
            body = ragdoll, agents.size[row], self._started().pose(entity)
            velocities, _ = pushed_parts(*body, push, agents.push_height[row], int(agents.key[row]))
            self._started().push(entity, velocities)
        agents.fall_aim[rows[agents.fall_stage[rows] == Fall.STIRRING]] = 0

    def remove(self, rows: Ints) -> None:
        """Takes those of these agents who are limp out of the physics."""
        agents = self._world.agents
        for entity in agents.entity[rows[agents.is_limp[rows]]].tolist():
            self._started().remove(entity)
        agents.is_limp[rows] = False

    def step(self, movers: Movers) -> dict[int, Pose]:
        """Advances the physics by one tick, and returns by entity the poses that have changed."""
        world, agents = self._world, self._world.agents
        if self._physics is None or not len(self._physics):
            return {}
        step = self._physics.step(world.time, movers)
        if not any(step):
            return {}
        limp = np.flatnonzero(agents.is_limp)
        row_of = dict(zip(agents.entity[limp].tolist(), limp.tolist(), strict=True))
        woken, rested, lost = (
            np.array([row_of[entity] for entity in some], np.int64)
            for some in (step.woken, step.rested, step.lost)
        )
        enter(world, woken[agents.fall_stage[woken] == Fall.LYING], Fall.MOVING)
        self._follow({row_of[entity]: pose for entity, pose in step.moved.items()})
        rested = rested[agents.fall_stage[rested] == Fall.MOVING]
        agents.velocity[rested] = agents.climb[rested] = 0
        enter(world, rested, Fall.LYING)
        agents.is_limp[lost], agents.leaving[lost] = False, Leaving.FOR_GOOD
        return step.moved

    def ways_up(self, rows: Ints) -> tuple[Ints, Floats]:
        """Returns the clip with which each gets up, and the position and heading that suit that clip.

        The clip's first pose then has its pelvis and its head where the body's are.
        """
        world, agents = self._world, self._world.agents
        wanted, stances = np.zeros(len(rows), np.int64), np.zeros((len(rows), 4))
        turns = headings_in_world(world.scene, agents.position[rows], np.zeros(len(rows)), world.time)
        for entry, row in enumerate(rows.tolist()):
            ragdoll = self.ragdoll(agents.character[row])
            pose = self._started().pose(int(agents.entity[row]))
            assert ragdoll
            ahead, _, up = quaternions.rotate(pose.rotations[0], np.eye(3))
            is_face_up = bool(ahead[2] > 0)
            wanted[entry] = FALLING_CLIPS.index(FROM_BACK if is_face_up else FROM_FRONT)
            clip = clips_for(world, np.array([row]), wanted[[entry]])[0]
            name = "" if clip == NONE else world.playback.clips.names[clip]
            if ragdoll.is_quadruped:
                facing = complex(*ahead[:2])
            else:
                # One who is slumped against a wall faces where its legs point.
                facing = complex(*up[:2]) * (-1 if is_face_up else 1) + complex(*ahead[:2]) * up[2]
            heading = np.angle(facing) - turns[entry]
            pelvis = pose_in_clip(ragdoll, name, np.zeros(1))[0][0, :1] * agents.size[row] * [1, 1, 0]
            stances[entry] = *(agents.position[row] - rotate_z(pelvis, heading)[0]), heading
        return wanted, stances

    def _started(self) -> "RagdollPhysics":
        if self._physics is None:
            from ..ragdolls.physics import RagdollPhysics

            self._physics = RagdollPhysics(self._world.scene)
        return self._physics

    def _pushes_in_world(self, rows: Ints) -> Floats:
        world, agents = self._world, self._world.agents
        turns = headings_in_world(world.scene, agents.position[rows], np.zeros(len(rows)), world.time)
        return rotate_z(agents.push[rows], turns)

    def _moments(self, rows: Ints) -> list[Moment]:
        world, agents, scene = self._world, self._world.agents, self._world.scene
        parked, velocities = agents.position[rows], agents.velocities_3d(rows)
        for number, escalator in enumerate(scene.escalators):
            is_on_steps = (agents.escalator[rows] == number) & (agents.underfoot[rows] != NONE)
            velocities[is_on_steps, :2] += from_complex(
                np.array([escalator.direction * escalator.level_speed])
            )
        positions = in_world(scene, parked, world.time)
        velocities = (in_world(scene, parked + velocities * DT, world.time + DT) - positions) / DT
        names = (*world.playback.clips.names, "")
        columns = (
            *(positions, headings_in_world(scene, parked, agents.heading[rows], world.time), velocities),
            *(agents.size[rows], [names[clip] for clip in agents.clip[rows]], agents.phase[rows]),
            *(world.playback.advances(agents, rows) / DT, agents.pitch[rows], agents.roll[rows]),
            map(self._seat_of, rows.tolist()),
        )
        return list(map(Moment, *columns))

    def _seat_of(self, row: int) -> Floats | None:
        """Returns the point on which an agent sits or rides, in its own frame. Its clip may lie lower."""
        agents = self._world.agents
        is_riding = agents.has_riders and agents.ride_stage[row] in (Ride.SEATED, Ride.HALTING)
        if is_riding and agents.ride_pose[row] != STANDING:
            return np.asarray(SEAT_POINTS[agents.ride_pose[row]] * heights_of(self._world, np.array([row])))
        return None if agents.imposed_stage[row, SEAT] == Stage.OFF else np.array([0, 0, agents.seat[row, 2]])

    def _follow(self, poses: dict[int, Pose]) -> None:
        """Puts agents, by row, where their pelvises are, and notes the ground that their bodies cover."""
        world, agents, later = self._world, self._world.agents, self._world.time + DT
        groups: dict[tuple[int, int], list[int]] = {}
        for row, pose in poses.items():
            if agents.fall_stage[row] != Fall.STIRRING:
                groups.setdefault((int(agents.character[row]), pose.deck), []).append(row)
        for (character, deck), listed in groups.items():
            rows, ragdoll = np.array(listed), self.ragdoll(character)
            assert ragdoll
            origins, rotations = (np.array([poses[row][field] for row in listed]) for field in (0, 1))
            # A part reaches about as far beyond its centre as its origin lies before that.
            ends = 2 * np.array([part.centre for part in ragdoll.parts]) * agents.size[rows, None, None]
            points = np.concatenate([origins, origins + quaternions.rotate(rotations, ends)], axis=1)
            before = agents.position[rows]
            if world.decks:
                agents.heading[rows] += world.decks.turns_to(deck, before, later)
                before = np.where(
                    (deck_of(before) == deck)[:, None], before, world.decks.moved_to(deck, before, later)
                )
                points = transformed(world.decks.between(WORLD, deck, np.array([later]))[0], points)
            # An animal's pelvis lies well behind its position, which must not jump there.
            agents.fall_aim[rows, :2] *= _CLOSING * (agents.fall_stage[rows] == Fall.MOVING)[:, None]
            agents.position[rows] = points[:, 0] + agents.fall_aim[rows, :3] * [1, 1, 0]
            velocities = (
                (agents.position[rows] - before) / DT * (agents.fall_stage[rows] == Fall.MOVING)[:, None]
            )
            agents.velocity[rows], agents.climb[rows] = velocities[:, :2], velocities[:, 2]
            agents.lying_discs[rows] = _discs_over(points, _LEAST_RADIUS * ragdoll.height * agents.size[rows])


def _discs_over(points: Floats, least_radii: Floats) -> Floats:
    """Returns a row of discs along each body that covers its points (bodies x points x 3) from above."""
    level = as_complex(points.reshape(-1, 3)).reshape(points.shape[:2])
    middles = level.mean(axis=1, keepdims=True)
    axes = np.exp(0.5j * np.angle(((level - middles) ** 2).sum(axis=1, keepdims=True)))
    local = (level - middles) / axes
    first, lengths = local.real.min(axis=1, keepdims=True), np.ptp(local.real, axis=1, keepdims=True)
    stations = first + lengths * ALONG
    nearest = np.abs(local.real[..., None] - stations[:, None]).argmin(axis=2)
    is_in = nearest[..., None] == np.arange(DISCS)
    left, right = ((local.imag[..., None] * side * is_in).max(axis=1) for side in (1, -1))
    centres = stations + 0.5j * (left - right)
    radii = (np.abs(local[..., None] - centres[:, None]) * is_in).max(axis=1)
    centres = middles + centres * axes
    return np.stack([centres.real, centres.imag, np.maximum(radii, least_radii[:, None])], axis=-1)
