"""Makes a character's clips fit for agents: cut, looped, turned to +X, without root motion, and measured."""

import dataclasses
import math
import re
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from ...sim_core.animation.analysis import footfalls, loops
from ...sim_core.animation.analysis.figure import places
from ...sim_core.animation.analysis.root_motion import Placed, Stand, carriers_of
from ...sim_core.animation.analysis.skeleton_builder import leg_lengths
from ...sim_core.base import quaternions
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import Parts, composed, decomposed, level_moves, unbroken
from ...sim_core.base.vectors import as_complex
from .clip_reader import ClipReader, Played
from .clips import LOOP_WORDS, Clip, has_word, names_a_gait
from .posing.sampled_clips import Take

_SHAPE_POINTS = 120
_SHAPE_KEY_COUNTS = 0.1  # of the figure's height
_CALM_LOOP = 2.0  # seconds
_SHORTEST_GAIT = 0.5  # seconds: anything briefer that travels is a dodge
_SPAN = re.compile(r"\s*(-?\d+(?:\.\d*)?)\s*(?:(?:-|\u2013|to|\.\.)\s*(-?\d+(?:\.\d*)?))?\s*")


@dataclass(frozen=True, eq=False)
class Draft:
    clip: Clip
    take: Take
    placed: Placed
    play: str  # as in the settings, but never "AUTO"
    motion: str
    frames: tuple[float, float]
    seconds: float
    uncut: Floats | None = None  # the poses of the whole clip, if a loop was cut from it
    had_seam: bool = False  # it was no loop, nor a capture to cut one from

    @property
    def is_cut(self) -> bool:
        return self.uncut is not None


@dataclass(frozen=True, eq=False)
class Rehearsed:
    draft: Draft
    poses: Floats
    travel: Floats | None  # as `Clip.travel`, like all here in Blender's units
    footfall: float
    is_down: Bools


class Rehearsal:
    def __init__(self, reader: ClipReader, stand: Stand, metres: float) -> None:
        """The character is at its height by now, and stands at the origin."""
        self._reader, self._stand, self._metres = reader, stand, metres

    def draft(self, clip: Clip) -> Draft:
        """While the rig still has its constraints."""
        whole = self._reader.survey(clip)
        play, motion = self._manner(clip, whole)
        frames = self._cut(clip, whole, motion) if play == "LOOP" and not clip.frames else None
        played = self._reader.read(clip, frames, is_gait=motion == "DISTANCE")
        is_cut = bool(frames or (clip.frames and self._is_capture(clip)))
        placed = self._placed(clip, played.poses, motion, is_cut=is_cut)
        take = self._moved(played, level_moves(np.zeros(1, complex), np.array([clip.turn])) @ placed.moves)
        if placed.path is not None and clip.turn:
            turned = as_complex(placed.path) * np.exp(1j * clip.turn)
            placed = placed._replace(
                path=np.column_stack([turned.real, turned.imag, placed.path[:, 2]]) + 0.0
            )
        first, last = take.frames[0], take.frames[-1]
        seconds = (last - first) / self._reader.fps_of(clip)
        if play == "LOOP":
            extras = {channel: loops.closed_values(values) for channel, values in take.extras.items()}
            local = loops.closed(take.local)
            take = dataclasses.replace(take, local=loops.rounded(local) if is_cut else local, extras=extras)
        elif play == "PING_PONG":
            there_and_back = np.r_[0 : len(take.frames), len(take.frames) - 2 : -1 : -1]
            take, seconds = take.at(there_and_back), 2 * seconds
            placed = Placed(placed.moves, path=None if placed.path is None else placed.path[there_and_back])
        had_seam = play == "LOOP" and not (frames and self._is_capture(clip)) and not self._is_closed(whole)
        uncut = whole.poses if frames else None
        return Draft(clip, take, placed, play, motion, (first, last), seconds, uncut, had_seam)

    def finish(self, draft: Draft) -> Rehearsed:
        """Once it has none."""
        poses, anatomy = self._reader.poser.play(draft.take)[0], self._stand.anatomy
        feet, travel = (
            anatomy.feet_in(poses),
            self._travel(draft, poses) if draft.motion == "DISTANCE" else None,
        )
        if draft.motion == "DISTANCE" and travel is None:
            if draft.clip.motion == "DISTANCE":
                self._fail(
                    draft.clip, "no steps were found in it. Give its Speed, or set its Motion to In Place."
                )
            draft = dataclasses.replace(draft, motion="TIME")
        is_down = np.zeros((len(poses), len(anatomy.legs)), bool)
        if anatomy.legs and travel is not None:
            is_down = footfalls.contacts_in_gait(
                feet, travel, leg_lengths(anatomy, poses), is_walk=draft.clip.role == "WALK"
            )
        elif anatomy.legs:
            lengths = leg_lengths(anatomy, poses)
            is_down = footfalls.contacts_in_place(
                feet, draft.placed.path, self._stand.floors, lengths, draft.seconds
            )
            is_down &= self._stand.is_on_its_feet(poses)[:, None]
        for column, leg in zip(is_down.T, anatomy.legs, strict=True):
            if typed := draft.clip.contacts.get(self._stand.figure.names[leg.knee]):
                column[:] = self._typed_contacts(draft, typed)
        footfall = 0.0 if travel is None or draft.play == "ONCE" else footfalls.footfall_of(feet, travel)
        return Rehearsed(draft, poses, travel, footfall, is_down)

    def standing(self, name: str, walk: Rehearsed | None) -> Draft:
        """In place of an idle: the mean of its walk, with each leg as it is when it bears the weight."""
        reader, (figure, anatomy) = self._reader, (self._stand.figure, self._stand.anatomy)
        take = reader.still().take
        if walk:
            local = walk.draft.take.local._replace(rotation=unbroken(walk.draft.take.local.rotation))
            mean = Parts(*(part.mean(axis=0, keepdims=True).repeat(2, axis=0) for part in local))
            ahead = anatomy.feet_in(walk.poses)[:, :, 0, 0]
            for number, leg in enumerate(anatomy.legs):
                sample = np.where(
                    walk.is_down[:, number],
                    np.abs(ahead[:, number] - places(walk.poses)[:, leg.hip, 0]),
                    np.inf,
                ).argmin()
                joints = figure.is_under[:, [leg.hip, leg.hip if leg.ankle is None else leg.ankle]].any(
                    axis=1
                )
                for part, own in zip(mean, local, strict=True):
                    part[:, joints] = own[sample, joints]
            extras = {
                channel: np.full(2, values.mean()) for channel, values in walk.draft.take.extras.items()
            }
            take = Take(
                take.frames,
                mean._replace(rotation=quaternions.normalized(mean.rotation)),
                extras,
                walk.draft.take.usual,
            )
        played = Played(take, reader.poser.play(take)[0])
        placed = self._stand.grounded(Placed(np.tile(np.eye(4), (2, 1, 1))), played.poses)
        return Draft(
            Clip(name, None, None, "IDLE"),
            self._moved(played, placed.moves),
            placed,
            "LOOP",
            "TIME",
            (0, 1),
            1.0,
        )

    def _manner(self, clip: Clip, whole: Played) -> tuple[str, str]:
        stand, frames = self._stand, whole.take.frames
        travels = stand.travel_in(whole.poses) != 0
        is_closed = self._is_closed(whole)
        is_long = frames[-1] - frames[0] > _SHORTEST_GAIT * self._reader.fps_of(clip)
        is_named_gait = names_a_gait(clip.name) and (is_closed or is_long) and clip.play != "ONCE"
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

    def _cut(self, clip: Clip, whole: Played, motion: str) -> tuple[float, float] | None:
        """The frames of a loop within a clip that is none itself."""
        stand, shapes, frames = self._stand, self._shapes(whole), whole.take.frames
        is_closed = self._is_closed(whole)
        middles = stand.anatomy.middle_in(stand.figure, whole.poses) / stand.figure.height
        if motion == "DISTANCE":
            feet = stand.anatomy.feet_in(whole.poses) / stand.figure.height - middles[:, None, None]
            # The legs count for more than the arms, which do as they like.
            steps = np.hstack([shapes, feet.reshape(len(feet), -1)])
            found = loops.find_cycle(steps, middles) if self._is_capture(clip) or not is_closed else None
            # A capture may start and stop in one pose. A loop of a few strides is kept whole.
            found = None if is_closed and loops.is_steady(shapes) else found
        else:
            least = round(_CALM_LOOP * self._reader.fps_of(clip) / (frames[1] - frames[0]))
            is_settled = is_closed and (motion == "ROOT" or not stand.travel_in(whole.poses))
            found = (
                None
                if is_settled or len(shapes) < 1.5 * least
                else loops.find_calm_loop(shapes, middles, least)
            )
        return found and (float(frames[found[0]]), float(frames[found[1]]))

    def _is_closed(self, played: Played) -> bool:
        return loops.is_closed(self._shapes(played), 1 / (played.take.frames[1] - played.take.frames[0]))

    def _is_capture(self, clip: Clip) -> bool:
        first, last = clip.action.frame_range
        return last - first > _CALM_LOOP * self._reader.fps_of(clip)

    def _placed(self, clip: Clip, poses: Floats, motion: str, *, is_cut: bool) -> Placed:
        stand = self._stand
        if motion == "DISTANCE":
            placed = stand.as_gait(poses)
        else:
            placed = (stand.as_root_motion if motion == "ROOT" else stand.in_place)(poses, is_cut=is_cut)
        is_from_elsewhere = is_cut or clip.donor or placed.travel
        return (
            stand.grounded(placed, poses)
            if is_from_elsewhere and (clip.role != "NONE" or motion == "DISTANCE")
            else placed
        )

    def _moved(self, played: Played, moves: Floats) -> Take:
        if np.allclose(moves, np.eye(4), atol=1e-7):
            return played.take
        carriers, local = (
            carriers_of(self._stand.figure, played.poses),
            Parts(*(part.copy() for part in played.take.local)),
        )
        poses, bases = played.poses[:, carriers], composed(Parts(*(part[:, carriers] for part in local)))
        moved = decomposed(bases @ np.linalg.pinv(poses) @ moves[:, None] @ poses)
        for column, values in zip(local, moved, strict=True):
            column[:, carriers] = values
        return dataclasses.replace(played.take, local=local)

    def _shapes(self, played: Played) -> Floats:
        figure = self._stand.figure
        points = figure.flesh_in(played.poses, _SHAPE_POINTS)
        points[..., :2] -= self._stand.anatomy.middle_in(figure, played.poses)[:, None, :2]
        keys = [
            values * _SHAPE_KEY_COUNTS
            for channel, values in played.take.extras.items()
            if channel.player.is_shapes
        ]
        return np.column_stack(
            [points.reshape(len(points), -1) / figure.height / math.sqrt(points.shape[1]), *keys]
        )

    def _travel(self, draft: Draft, poses: Floats) -> Floats | None:
        even = np.linspace(0, 1, len(poses))
        stride = None if draft.placed.travel else self._stand.stride_in(poses)
        travel = stride.travel if stride else even * draft.placed.travel if draft.placed.travel else None
        if draft.clip.speed:
            return (
                (even if travel is None else travel / travel[-1])
                * draft.clip.speed
                * draft.seconds
                / self._metres
            )
        return travel

    def _typed_contacts(self, draft: Draft, typed: str) -> Bools:
        frames = draft.take.frames
        is_down, slack = np.zeros(len(frames), bool), abs(frames[1] - frames[0]) / 2
        for part in [] if typed.strip().casefold() == "none" else filter(str.strip, re.split("[,;]", typed)):
            span = _SPAN.fullmatch(part)
            if span is None or float(span[2] or span[1]) < float(span[1]):
                self._fail(
                    draft.clip, f'"{typed}" is no list of frames. Write it like "0-12, 20-25", or "none".'
                )
            is_down |= (frames >= float(span[1]) - slack) & (frames <= float(span[2] or span[1]) + slack)
        return is_down

    def _fail(self, clip: Clip, fault: str) -> NoReturn:
        raise HanibalError(f'Character "{self._reader.name}", clip "{clip.name}": {fault}')
