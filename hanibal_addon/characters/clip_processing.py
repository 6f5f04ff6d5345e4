"""Makes a character's clips fit for agents: cut, looped, turned to +X, without root motion, and measured."""

import dataclasses
import math
import re
from dataclasses import dataclass, field
from typing import NoReturn, cast

import numpy as np
from bpy.types import Action

from ...sim_core.animation.analysis import footfalls, footwork_clips, loops
from ...sim_core.animation.analysis.body_track import BodyTrack, track_body
from ...sim_core.animation.analysis.footwork_clips import Likeness
from ...sim_core.animation.analysis.gaits import mean_leg_length
from ...sim_core.animation.analysis.root_motion import ClipPlacement, StandingRig, root_joints_of
from ...sim_core.animation.analysis.sampled_rig import joint_positions
from ...sim_core.animation.analysis.skeleton_builder import leg_lengths
from ...sim_core.base import matrices, quaternions
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import TransformParts
from ...sim_core.base.vectors import as_complex, wrap_angles
from ..blender.stubs import not_none
from .clip_reader import ClipReader, PosedClip
from .clips import LOOP_WORDS, ROLE_WORDS, ClipSettings, has_word, is_gait_name
from .posing.sampled_clips import SampledClip

_FEATURE_POINTS = 120
_SHAPE_KEY_WEIGHT = 0.1  # of the character's height: what a whole shape key counts for
_CALM_LOOP = 2.0  # seconds
_SHORTEST_GAIT = 0.5  # seconds: anything briefer that travels is a dodge
_FEWEST_TRACKED = 8  # samples
_DIRECTED = ("back_step", "side_step")
_WALK_WORDS = f"{ROLE_WORDS['WALK']} sneak sneaking crawl crawling march limp shuffle stroll"
_FRAME_SPAN = re.compile(r"\s*(-?\d+(?:\.\d*)?)\s*(?:(?:-|\u2013|to|\.\.)\s*(-?\d+(?:\.\d*)?))?\s*")


@dataclass(frozen=True, eq=False)
class ClipDraft:
    """A clip that has been cut, looped and freed of root motion, but not yet measured."""

    clip: ClipSettings
    samples: SampledClip
    placed: ClipPlacement
    play: str  # as in the settings, but never "AUTO"
    motion: str
    frames: tuple[float, float]
    seconds: float
    uncut: Floats | None = None  # the poses of the whole clip, if a loop was cut from it
    had_seam: bool = False  # it is played as a loop, but was none, nor a capture to cut one from
    direction: float = 0.0  # as `Clip.direction`
    likeness: Likeness = field(default_factory=Likeness)  # of the whole clip
    stride_frames: float = 0.0  # roughly, in the whole clip
    pivot_radius: float = 0.0  # as in `BodyTrack`

    @property
    def is_cut(self) -> bool:
        """Whether the clip was cut out of a longer action."""
        return self.uncut is not None

    @property
    def is_start_stop_or_turn(self) -> bool:
        """Whether it has such a role, and a path by which to fit it to its agent's."""
        return bool(self.clip.footwork) and self.placed.path is not None and self.play == "ONCE"


@dataclass(frozen=True, eq=False)
class ProcessedClip:
    """A finished clip, with its poses, the distance that it covers and its foot contacts."""

    draft: ClipDraft
    poses: Floats
    travel: Floats | None  # a gait's distance at each sample. Like all here, it is in Blender's units.
    footfall: float
    is_down: Bools  # samples x legs
    passing: float | None = None  # as `Clip.passing`
    phases: tuple[float, float] | None = None  # as `Clip.phases`


class ClipProcessor:
    def __init__(self, reader: ClipReader, stand: StandingRig, metres: float) -> None:
        """The character must already be at its height, and stand at the origin."""
        self._reader, self._stand, self._metres = reader, stand, metres

    def draft(self, clip: ClipSettings) -> ClipDraft:
        """Samples, cuts, loops and turns a clip. Call it while the rig still has its constraints."""
        whole, stand = self._reader.survey(clip), self._stand
        if len(stand.anatomy.legs) < 2 or len(whole.poses) < _FEWEST_TRACKED or clip.library_clip:
            return self._draft(clip, whole, None)
        track, frames = track_body(stand, whole.poses), whole.samples.frames
        return dataclasses.replace(
            self._draft(clip, whole, track),
            likeness=footwork_clips.footwork_likeness(
                stand, whole.poses, track, is_closed=self._is_closed(whole)
            ),
            stride_frames=track.stride_samples * (frames[1] - frames[0]),
        )

    def _draft(self, clip: ClipSettings, whole: PosedClip, track: BodyTrack | None) -> ClipDraft:
        if track and clip.footwork and clip.footwork not in _DIRECTED:
            return self._draft_along(clip, whole, track)
        play, motion = self._play_and_motion(clip, whole)
        frames = (
            self._find_loop(clip, whole, motion)
            if play == "LOOP" and not (clip.frames or clip.library_clip)
            else None
        )
        played = self._reader.read(clip, frames, is_gait=motion == "DISTANCE")
        is_cut = bool(frames or (clip.frames and self._is_capture(clip)))
        placed = self._without_root_motion(clip, played.poses, motion, is_cut=is_cut)
        direction = 0.0
        if clip.footwork in _DIRECTED:
            direction = footwork_clips.gait_direction(self._stand, played.poses, is_capture=is_cut)
            direction = float(wrap_angles(direction + clip.turn))
        turn = _turn_by(direction if clip.footwork in _DIRECTED else clip.turn)
        samples = self._moved_samples(played, turn @ placed.transforms)
        if placed.path is not None and clip.turn:
            turned = as_complex(placed.path) * np.exp(1j * clip.turn)
            path = np.column_stack([turned.real, turned.imag, placed.path[:, 2]]) + 0.0
            placed = placed._replace(path=path)
        first, last = samples.frames[0], samples.frames[-1]
        seconds = (last - first) / self._reader.fps_of(clip)
        if play == "LOOP":
            extras = {channel: loops.close_values(values) for channel, values in samples.extras.items()}
            closed = loops.close_loop(samples.local)
            local = loops.smooth_seam(closed) if is_cut else closed
            samples = dataclasses.replace(samples, local=local, extras=extras)
        elif play == "PING_PONG":
            there_and_back = np.r_[0 : len(samples.frames), len(samples.frames) - 2 : -1 : -1]
            samples, seconds = samples.at(there_and_back), 2 * seconds
            both_ways = None if placed.path is None else placed.path[there_and_back]
            placed = ClipPlacement(placed.transforms, path=both_ways)
        had_seam = play == "LOOP" and not (frames and self._is_capture(clip)) and not self._is_closed(whole)
        uncut = whole.poses if frames else None
        return ClipDraft(
            clip, samples, placed, play, motion, (first, last), seconds, uncut, had_seam, direction
        )

    def _draft_along(self, clip: ClipSettings, whole: PosedClip, track: BodyTrack) -> ClipDraft:
        """Cuts a start, a stop or a turn out of its clip, and takes its track out of its poses."""
        stand, surveyed, fps = self._stand, whole.samples.frames, self._reader.fps_of(clip)
        track = footwork_clips.as_turn(stand, track) if clip.footwork == "turn" else track
        samples, leg = np.arange(len(surveyed)), mean_leg_length(stand.rig, stand.anatomy, whole.poses)
        core = footwork_clips.core_samples(track, clip.footwork, leg, fps / (surveyed[1] - surveyed[0]))
        first, last = (
            clip.frames or np.interp(core, samples, surveyed).round().clip(*surveyed[[0, -1]]).tolist()
        )
        played = self._reader.read(clip, (first, last), is_gait=True)
        placed = track.placement(stand, np.interp(played.samples.frames, surveyed, samples))
        if not clip.is_borrowed and (track.has_root_motion or clip.donor):
            placed = stand.grounded(placed, played.poses)
        moved = self._moved_samples(played, _turn_by(clip.turn) @ placed.transforms)
        uncut = whole.poses if last - first < surveyed[-1] - surveyed[0] - 1 else None
        draft = ClipDraft(clip, moved, placed, "ONCE", "ROOT", (first, last), (last - first) / fps, uncut)
        return dataclasses.replace(draft, pivot_radius=track.pivot_radius)

    def finish(self, draft: ClipDraft) -> ProcessedClip:
        """Measures a draft's travel and foot contacts. Call it once the rig has no constraints."""
        poses, anatomy = self._reader.poser.play(draft.samples)[0], self._stand.anatomy
        forwards = _turn_by(-draft.direction) @ poses if draft.direction else poses
        feet = anatomy.feet_in(forwards)
        is_walk = _is_meant_as_walk(draft.clip) and not (anatomy.legs and footfalls.leaps(feet))
        travel = self._distances(draft, forwards, is_walk) if draft.motion == "DISTANCE" else None
        if draft.motion == "DISTANCE" and travel is None:
            if draft.clip.motion == "DISTANCE":
                self._fail(draft, "no steps were found in it. Give its Speed, or set its Motion to In Place.")
            draft = dataclasses.replace(draft, motion="TIME")
        is_down = np.zeros((len(poses), len(anatomy.legs)), bool)
        if anatomy.legs and travel is not None:
            is_down = footfalls.contacts_in_gait(feet, travel, leg_lengths(anatomy, poses), is_walk=is_walk)
        elif anatomy.legs and draft.is_start_stop_or_turn:
            path, lengths = not_none(draft.placed.path), leg_lengths(anatomy, poses)
            is_down = footwork_clips.footwork_contacts(feet, path, draft.pivot_radius, lengths, draft.seconds)
        elif anatomy.legs:
            # An idle that is made from a capture stands on another floor than the capture did.
            floors = feet[..., 2].min(axis=0) if draft.clip.role == "IDLE" else self._stand.floors
            lengths = leg_lengths(anatomy, poses)
            is_down = footfalls.contacts_in_place(feet, draft.placed.path, floors, lengths, draft.seconds)
            is_down &= self._stand.is_on_its_feet(poses)[:, None]
        for column, leg in zip(is_down.T, anatomy.legs, strict=True):
            if typed := draft.clip.contacts.get(self._stand.rig.names[leg.knee]):
                column[:] = self._typed_contacts(draft, typed)
        footfall = 0.0 if travel is None or draft.play == "ONCE" else footfalls.footfall_of(feet, travel)
        passing = None if travel is None else footfalls.passing_of(feet, travel, footfall)
        has_phases = draft.is_start_stop_or_turn and len(anatomy.legs) > 1
        phases = footwork_clips.gait_phases(feet, draft.seconds) if has_phases else None
        return ProcessedClip(draft, poses, travel, footfall, is_down, passing, phases)

    def generated_idle(self, name: str, walk: ProcessedClip | None) -> ClipDraft:
        """Returns a made-up idle: the mean of the walk, with each leg as it is when it bears the weight."""
        reader, rig, anatomy = self._reader, self._stand.rig, self._stand.anatomy
        samples = reader.still().samples
        if walk:
            walked = walk.draft.samples
            local = walked.local._replace(rotation=matrices.with_continuous_signs(walked.local.rotation))
            mean = TransformParts(*(part.mean(axis=0, keepdims=True).repeat(2, axis=0) for part in local))
            ahead = anatomy.feet_in(walk.poses)[:, :, 0, 0]
            for number, leg in enumerate(anatomy.legs):
                from_hip = np.abs(ahead[:, number] - joint_positions(walk.poses)[:, leg.hip, 0])
                sample = np.where(walk.is_down[:, number], from_hip, np.inf).argmin()
                leg_roots = [leg.hip, leg.hip if leg.ankle is None else leg.ankle]
                joints = rig.is_under[:, leg_roots].any(axis=1)
                for part, values_in_walk in zip(mean, local, strict=True):
                    part[:, joints] = values_in_walk[sample, joints]
            extras = {channel: np.full(2, values.mean()) for channel, values in walked.extras.items()}
            mean = mean._replace(rotation=quaternions.normalized(mean.rotation))
            samples = SampledClip(samples.frames, mean, extras, walked.defaults)
        played = PosedClip(samples, reader.poser.play(samples)[0])
        placed = self._stand.grounded(ClipPlacement(np.tile(np.eye(4), (2, 1, 1))), played.poses)
        clip = ClipSettings(name, cast(Action, None), None, "IDLE")  # Nothing reads its action.
        samples = self._moved_samples(played, placed.transforms)
        return ClipDraft(clip, samples, placed, "LOOP", "TIME", (0, 1), 1.0)

    def _play_and_motion(self, clip: ClipSettings, whole: PosedClip) -> tuple[str, str]:
        """Returns a clip's Play and Motion settings, with each "AUTO" replaced by a guess."""
        if clip.footwork in _DIRECTED:
            return "LOOP", "DISTANCE"
        stand, frames = self._stand, whole.samples.frames
        travels = stand.travel_in(whole.poses) != 0
        is_closed = self._is_closed(whole)
        is_long = frames[-1] - frames[0] > _SHORTEST_GAIT * self._reader.fps_of(clip)
        is_named_gait = is_gait_name(clip.name) and (is_closed or is_long) and clip.play != "ONCE"
        motion = clip.motion
        if motion == "AUTO" and clip.role != "NONE":
            motion = "DISTANCE" if clip.role in ("WALK", "RUN") else "TIME"
        elif motion == "AUTO" and (clip.speed or is_named_gait or (travels and clip.play == "LOOP")):
            motion = "DISTANCE"
        elif motion == "AUTO":
            motion = "ROOT" if travels or stand.turn_in(whole.poses) else "TIME"
        loops_anyway = clip.role != "NONE" or motion == "DISTANCE" or has_word(clip.name, LOOP_WORDS)
        guess = "LOOP" if loops_anyway or (is_closed and motion != "ROOT") else "ONCE"
        return guess if clip.play == "AUTO" else clip.play, motion

    def _find_loop(self, clip: ClipSettings, whole: PosedClip, motion: str) -> tuple[float, float] | None:
        """Returns the first and last frame of a loop within a clip, or None to keep the clip whole."""
        stand, features, frames = self._stand, self._pose_features(whole), whole.samples.frames
        is_closed = self._is_closed(whole)
        centers = stand.anatomy.hip_center_in(stand.rig, whole.poses) / stand.rig.height
        if motion == "DISTANCE":
            feet = stand.anatomy.feet_in(whole.poses) / stand.rig.height - centers[:, None, None]
            # The legs count for more than the arms, which do as they like.
            steps = np.hstack([features, feet.reshape(len(feet), -1)])
            found = loops.find_cycle(steps, centers) if self._is_capture(clip) or not is_closed else None
            # A capture may start and stop in one pose. A loop of a few strides is kept whole.
            found = None if is_closed and loops.is_steady(features) else found
        else:
            min_samples = round(_CALM_LOOP * self._reader.fps_of(clip) / (frames[1] - frames[0]))
            is_settled = is_closed and (motion == "ROOT" or not stand.travel_in(whole.poses))
            is_short = len(features) < 1.5 * min_samples
            found = None if is_settled or is_short else loops.find_calm_loop(features, centers, min_samples)
        return found and (float(frames[found[0]]), float(frames[found[1]]))

    def _is_closed(self, played: PosedClip) -> bool:
        """Tells whether a clip ends in the pose in which it begins."""
        frames = played.samples.frames
        return loops.is_closed(self._pose_features(played), 1 / (frames[1] - frames[0]))

    def _is_capture(self, clip: ClipSettings) -> bool:
        """Tells whether an action is long enough to be a motion capture, from which loops are cut."""
        first, last = self._reader.action_range(clip)
        return not clip.library_clip and last - first > _CALM_LOOP * self._reader.fps_of(clip)

    def _without_root_motion(
        self, clip: ClipSettings, poses: Floats, motion: str, *, is_cut: bool
    ) -> ClipPlacement:
        """Separates a clip's poses from its travel, and sets them on the ground if they may be off it."""
        stand = dataclasses.replace(self._stand, keeps_starts=clip.is_borrowed)
        if motion == "DISTANCE":
            placed = stand.as_gait(poses)
        else:
            placed = (stand.as_root_motion if motion == "ROOT" else stand.in_place)(poses, is_cut=is_cut)
        is_from_elsewhere = not clip.is_borrowed and (is_cut or clip.donor or placed.travel)
        is_on_ground = clip.role != "NONE" or motion == "DISTANCE"
        return stand.grounded(placed, poses) if is_from_elsewhere and is_on_ground else placed

    def _moved_samples(self, played: PosedClip, moves: Floats) -> SampledClip:
        """Returns a clip's samples with the whole body moved by one matrix for each sample."""
        if np.allclose(moves, np.eye(4), atol=1e-7):
            return played.samples
        carriers = root_joints_of(self._stand.rig, played.poses)
        local = TransformParts(*(part.copy() for part in played.samples.local))
        poses = played.poses[:, carriers]
        bases = matrices.compose(TransformParts(*(part[:, carriers] for part in local)))
        moved = matrices.decompose(bases @ np.linalg.pinv(poses) @ moves[:, None] @ poses)
        for column, values in zip(local, moved, strict=True):
            column[:, carriers] = values
        return dataclasses.replace(played.samples, local=local)

    def _pose_features(self, played: PosedClip) -> Floats:
        """Returns a row of numbers for each sample, which are close where two poses look alike."""
        rig = self._stand.rig
        points = rig.mesh_samples_in(played.poses, _FEATURE_POINTS)
        points[..., :2] -= self._stand.anatomy.hip_center_in(rig, played.poses)[:, None, :2]
        extras = played.samples.extras.items()
        keys = [values * _SHAPE_KEY_WEIGHT for channel, values in extras if channel.target.is_shape_keys]
        scaled = points.reshape(len(points), -1) / rig.height / math.sqrt(points.shape[1])
        return np.column_stack([scaled, *keys])

    def _distances(self, draft: ClipDraft, poses: Floats, is_walk: bool) -> Floats | None:
        """Returns the distance that a gait has covered at each sample, or None if it has no steps."""
        even = np.linspace(0, 1, len(poses))
        stride = None if draft.placed.travel else self._stand.stride_in(poses, is_walk=is_walk)
        travel = stride.travel if stride else even * draft.placed.travel if draft.placed.travel else None
        if not draft.clip.speed:
            return travel
        shares = even if travel is None else travel / travel[-1]
        return shares * draft.clip.speed * draft.seconds / self._metres

    def _typed_contacts(self, draft: ClipDraft, typed: str) -> Bools:
        """Tells for each sample whether it lies in the frames that the artist typed, such as "0-12"."""
        frames = draft.samples.frames
        is_down, slack = np.zeros(len(frames), bool), abs(frames[1] - frames[0]) / 2
        for part in [] if typed.strip().casefold() == "none" else filter(str.strip, re.split("[,;]", typed)):
            span = _FRAME_SPAN.fullmatch(part)
            if span is None or float(span[2] or span[1]) < float(span[1]):
                self._fail(draft, f'"{typed}" is no list of frames. Write it like "0-12, 20-25", or "none".')
            is_down |= (frames >= float(span[1]) - slack) & (frames <= float(span[2] or span[1]) + slack)
        return is_down

    def _fail(self, draft: ClipDraft, message: str) -> NoReturn:
        raise HanibalError(f'Character "{self._reader.name}", clip "{draft.clip.name}": {message}')


def _turn_by(angle: float) -> Floats:
    return matrices.planar_transforms(np.zeros(1, complex), np.array([angle]))


def _is_meant_as_walk(clip: ClipSettings) -> bool:
    """Tells a walk by its role or its name. Its motion cannot tell: a bouncy walk is like a gentle run."""
    is_named_walk = clip.role == "NONE" and has_word(clip.name, _WALK_WORDS)
    return (clip.role == "WALK" or is_named_walk or clip.footwork in _DIRECTED) and not has_word(
        clip.name, ROLE_WORDS["RUN"]
    )
