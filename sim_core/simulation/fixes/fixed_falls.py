"""Makes agents fall where fixes say so, and has those fall anew whose recorded falls no longer fit them.

One who gets up walks back to its path, and goes on from there.
"""

import math
from collections.abc import Mapping

import numpy as np

from ...animation.playback.rides import carrier_agents
from ...base.arrays import Floats, Ints, equal_runs
from ...base.columns import NONE
from ...base.easing import smoothstep
from ...base.vectors import forward_of, wrap_angles
from ...environment.decks.parked_recordings import park_motion, unpark_motion
from ...environment.geometry.deck_frames import ParkedScene, as_written
from ...falling.blows import CHEST, DAZED_SECONDS
from ...recording.falls import falls_of
from ...recording.modes import Mode
from ...recording.recording import Recording, select_agents
from ...recording.splicing import RecordedMotion, motion_of, with_falls, with_motion, with_names_of
from ...scene.bodies_and_senses import BALL, ITEM, VEHICLE
from ...scene.model import Scene
from ...scene.sub_brains import body_of
from ...scene.timeline import Fix
from .fall_orders import Blow, FallAlone, FallOrder, LoneFall
from .fixed_agents import agents_of_fixes
from .moved_falls import FixedAgent, MovedFall, moved_falls
from .path_changes import resample

_LIFT = 0.3  # metres a second upwards, for each of a push
_MERGING_SECONDS = 0.7  # in which one who is nearly back on its path makes up the rest
_AS_NEAR = 0.02  # metres


class FallFixer:
    """Changes the falls of a recording whose other fixes are done. `scene` is parked if it has decks."""

    def __init__(self, scene: Scene, unfixed: Recording, fixed: Recording, fall_alone: FallAlone) -> None:
        self._scene, self._unfixed, self._fall_alone = scene, unfixed, fall_alone
        self.recording, self.notes = fixed, dict[int, str]()
        self._of_fix = agents_of_fixes(scene, fixed)

    def fix(self, changed: Ints, times: Mapping[int, Floats]) -> Ints:
        """Mends the falls of the `changed` agents, and adds those of fixes. Returns everyone who has changed.

        `times` has by agent the recorded frame that each frame shows, unless that is the same.
        """
        ordered = self._falls_by_agent()
        fallen = {agent for agent in changed.tolist() if falls_of(self._unfixed.falls, agent)}
        for agent in sorted(fallen | ordered.keys()):
            self._fix_agent(agent, ordered.get(agent, []), times.get(agent))
        return np.union1d(changed, np.array(list(ordered), np.int64))

    def _falls_by_agent(self) -> dict[int, list[int]]:
        """Returns the numbers of the fixes that make each agent fall. Riders fall with their mounts."""
        scene, recording, found = self._scene, self.recording, dict[int, list[int]]()
        for number, (fix, agent) in enumerate(zip(scene.fixes, self._of_fix.tolist(), strict=True)):
            if fix.fall is None or agent == NONE:
                continue
            if not self._can_fall(agent):
                self._note(number, "makes it fall, which no vehicle, ball or item can. Turn Fall off.")
            elif not 0 <= (frame := fix.fall - recording.first_frame) < recording.frames:
                self._note(
                    number, f"makes it fall on frame {fix.fall}, which is outside the shot. Choose another."
                )
            else:
                for each in filter(self._can_fall, [agent, *_riders_of(recording, agent, frame)]):
                    found.setdefault(each, []).append(number)
        return found

    def _can_fall(self, agent: int) -> bool:
        emitter = self._scene.emitters[self.recording.emitter[agent]]
        return body_of(self._scene.brains, emitter.brain) not in (BALL, ITEM, VEHICLE)

    def _note(self, number: int, fault: str) -> None:
        self.notes.setdefault(number, f'The fix of "{self._scene.fixes[number].agent}" {fault}')

    def _fix_agent(self, agent: int, numbers: list[int], times: Floats | None) -> None:
        scene, agents, frames = self._scene, np.array([agent]), np.arange(self.recording.frames)
        before, motion = (_motion_of(each, agent) for each in (self._unfixed, self.recording))
        own = FixedAgent(agent, before, motion, frames + 0.0 if times is None else times)
        falls = list(moved_falls(as_written(scene), self._unfixed, self.recording, own))
        pending, sources = sorted(numbers, key=lambda number: scene.fixes[number].fall or 0), frames
        if not (pending or any(each.blow for each in falls)):
            self.recording = with_falls(self.recording, agents, [each.fall for each in falls])
            return
        last_fix = int(np.flatnonzero(self._of_fix == agent).max(initial=NONE))
        while True:
            again = next((each.blow for each in falls if each.blow), None)
            asked = (
                self._blow_of(scene.fixes[pending[0]], int(self._of_fix[pending[0]]), agent, motion)
                if pending
                else None
            )
            if asked and not (again and again.frame <= asked.frame):
                number, blow = pending.pop(0), asked
                if fault := _why_not(motion, blow.frame):
                    self._note(
                        number, f"makes it fall on frame {scene.fixes[number].fall}, {fault}. Choose another."
                    )
                    continue
            elif again:
                number, blow = last_fix, again
            else:
                break
            motion, falls, shown, reason = self._throw(agent, motion, falls, blow)
            sources = sources[shown]
            if reason and number != NONE:
                self._note(number, f"gives no ragdoll. {reason}")
        recording = with_motion(self.recording, agents, motion.part((slice(None), None)), sources[:, None])
        self.recording = with_falls(recording, agents, [each.fall for each in falls])

    def _blow_of(self, fix: Fix, fixed: int, agent: int, motion: RecordedMotion) -> Blow:
        """Returns the blow of a fix. A rider gets up again, whatever becomes of the mount that is `fixed`."""
        assert fix.fall is not None
        frame = fix.fall - self.recording.first_frame
        way = motion.heading[frame] + math.pi if fix.direction is None else fix.direction
        push = fix.strength * (forward_of(np.array([way]))[0] + [0, 0, _LIFT])
        return Blow(frame, push, CHEST, DAZED_SECONDS if fix.get_up or agent != fixed else math.inf)

    def _throw(
        self, agent: int, motion: RecordedMotion, falls: list[MovedFall], blow: Blow
    ) -> tuple[RecordedMotion, list[MovedFall], Ints, str]:
        """Returns an agent's motion and falls after a blow, each frame's old one, and any trouble."""
        scene, frames, first = self._scene, np.arange(len(motion.alive)), blow.frame
        self._park(self.recording, motion)
        route = self._route(agent, motion, first)
        order = FallOrder(self.recording, agent, _upright(motion, first), blow, motion.position[route])
        lone = self._fall_alone(as_written(scene), order)
        own = motion_of(lone.recording).part((slice(None), 0))
        self._park(lone.recording, own)
        self.recording = with_names_of(self.recording, lone.recording, own)
        stop, times = first + len(own.alive), np.minimum(frames, first).astype(float)
        if lone.has_returned:
            times[stop:] = frames[stop:] - (stop - 1) + _rejoined_frame(motion, route, own, stop - 1)
        new, shown, _ = resample(motion, times)
        _splice(new, own, first, lone, self.recording.fps)
        if isinstance(scene, ParkedScene):
            unpark_motion(scene, self.recording, new.part((slice(None), None)))
        kept = [each for each in falls if each.fall.first < first]
        for fall in lone.recording.falls:
            is_held = fall.stop == len(own.alive)
            fall = fall.delayed(first)._replace(agent=agent)
            kept.append(MovedFall(fall._replace(stop=len(frames)) if is_held else fall, None))
        if lone.has_returned and stop < len(frames):
            kept += self._later_falls(falls, round(times[stop]), stop)
        return new, kept, shown, lone.reason

    def _later_falls(self, falls: list[MovedFall], old: int, new: int) -> list[MovedFall]:
        """Returns the falls from an old frame on, which has become a new one."""
        frames, later = self.recording.frames, []
        for fall, blow in falls:
            if old <= fall.first < frames - (delay := new - old):
                fall = fall.delayed(delay)
                fall = fall._replace(stop=frames) if fall.stop - delay == frames else fall
                later.append(MovedFall(fall.within(0, frames), blow and blow._replace(frame=fall.first)))
        return later

    def _route(self, agent: int, motion: RecordedMotion, first: int) -> slice:
        """Returns the frames of its old path that an agent may go on from: the next on which it is free."""
        index, names = self.recording.character[agent], self.recording.clip_names
        clips = {} if index == NONE else self._scene.characters[self.recording.character_names[index]].clips
        is_once = np.array([*(name in clips and clips[name].once for name in names), False])
        is_seated = np.count_nonzero(motion.seat, axis=1) > 0
        is_free = motion.alive & ~motion.aloft & ~is_seated & ~is_once[motion.clip]
        runs = [slice(*run) for run in equal_runs(is_free) if is_free[run[0]]]
        earlier = [run for run in runs if run.stop <= first and is_seated[run.stop : first + 1].all()]
        if earlier:  # It sits down again.
            return slice(earlier[-1].stop - 1, earlier[-1].stop)
        later = next((run for run in runs if run.stop > first), None)
        is_in_life = later and motion.alive[first : later.start].all()
        return slice(max(later.start, first), later.stop) if later and is_in_life else slice(0, 0)

    def _park(self, recording: Recording, motion: RecordedMotion) -> None:
        if isinstance(self._scene, ParkedScene):
            park_motion(self._scene, recording, motion.part((slice(None), None)))


def _motion_of(recording: Recording, agent: int) -> RecordedMotion:
    return motion_of(select_agents(recording, np.array([agent]))).part((slice(None), 0))


def _riders_of(recording: Recording, mount: int, frame: int) -> list[int]:
    """Returns those whom an agent carries on a frame."""
    first, carriers = 0, carrier_agents(recording) if recording.storage.has_channel("ride") else None
    for chunk in recording.storage.chunks:
        if carriers is not None and 0 <= frame - first < chunk.frames and "support" in chunk.channels:
            is_aboard = carriers[chunk.channels["support"][frame - first] - 1] == mount
            return [*chunk.agents[is_aboard & chunk.channels["alive"][frame - first]].tolist()]
        first += chunk.frames
    return []


def _why_not(motion: RecordedMotion, frame: int) -> str:
    """Returns why an agent cannot be knocked down on a frame, or ""."""
    if not motion.alive[frame]:
        return "when it is not in the shot"
    return "when it is down already" if motion.mode[frame] == Mode.RAGDOLL else ""


def _upright(motion: RecordedMotion, frame: int) -> RecordedMotion:
    """Returns the motion in which an agent who goes limp on this frame still goes on as it did before."""
    if motion.mode[frame] != Mode.RAGDOLL or not frame or not motion.alive[frame - 1]:
        return motion
    upright, earlier = motion.part(np.arange(frame + 1)), max(frame - 2, 0)
    for name in ("mode", "seat", "heading"):
        getattr(upright, name)[frame] = getattr(motion, name)[frame - 1]
    upright.position[frame] = (
        2 * motion.position[frame - 1] - motion.position[earlier if motion.alive[earlier] else frame - 1]
    )
    return upright


def _rejoined_frame(motion: RecordedMotion, route: slice, own: RecordedMotion, frame: int) -> int:
    """Returns the old frame from which an agent goes on. Of those at one place, it is the nearest in time."""
    gaps = np.linalg.norm(motion.position[route] - own.position[-1], axis=1)
    is_near = gaps < gaps.min() + _AS_NEAR
    near = route.start + np.arange(*next(run for run in equal_runs(is_near) if is_near[run[0]]))
    return int(near[np.abs(near - frame).argmin()])


def _splice(motion: RecordedMotion, own: RecordedMotion, first: int, lone: LoneFall, fps: float) -> None:
    """Puts a lone fall into an agent's motion. Without a return, its last frame lasts."""
    stop, count = first + len(own.alive), len(motion.alive)
    own.state[:] = motion.state[first]
    is_frozen = (own.mode == Mode.RAGDOLL) & (own.clip == own.clip[0])
    own.gesture[is_frozen], own.gesture_phase[is_frozen] = motion.gesture[first], motion.gesture_phase[first]
    if not lone.has_returned:
        own = own.part(np.arange(count - first).clip(max=stop - first - 1))
        last = stop - first - 1
        own.phase[last:] += (own.phase[last] - own.phase[max(last - 1, 0)]) * np.arange(count - stop + 1)
    elif stop < count:
        left = 1 - smoothstep(np.arange(count - stop) + 0.0, 0, _MERGING_SECONDS * fps)
        onward = 2 * own.position[-1] - own.position[max(len(own.alive) - 2, 0)]
        motion.position[stop:] += (onward - motion.position[stop]) * left[:, None]
        turn = float(wrap_angles(own.heading[-1] - motion.heading[stop]))
        motion.heading[stop:] += own.heading[-1] - motion.heading[stop] - turn * (1 - left)
        # Its steps go on from where they are, for as long as its clip does.
        same = stop + equal_runs(motion.clip[stop:])[0][1] * (motion.clip[stop] == own.clip[-1])
        motion.phase[stop:same] += (
            2 * own.phase[-1] - own.phase[max(len(own.alive) - 2, 0)] - motion.phase[stop]
        )
    for name, values in vars(own).items():
        getattr(motion, name)[first : first + len(values)] = values
