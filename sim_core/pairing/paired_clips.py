"""What each character brings to a paired action: its clips, their timing, and its shapes in them."""

import functools
from typing import NamedTuple

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT
from ..animation.playback.clip_table import imposed_choice
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..scene.actions.pairs import ATTACK, BLOCK, HANDSHAKE, HIT, READY
from ..scene.character import BodySize, Clip, Contact, reach_of
from ..world.world import World
from .aiming import Aim, Body, aim_blow, aim_handshake

# For a clip that states none: its seconds, those of its contact, and its reach in heights.
_USUAL = {
    ATTACK: (1.125, 0.54, 0.7),
    BLOCK: (1.08, 0.45, 0.2),
    HIT: (0.6, 0.0, 0),
    HANDSHAKE: (3.0, 0.75, 0.25),
}
_USUAL_RELEASE = 0.7  # of a handshake's length
_TRUNK = 0.085  # of a person's height: the radius of its trunk
_TOUCH, _MOST_TOUCH = 0.03, 0.055  # a share of the smaller one's height, and metres
_LEAST_GAP = 0.2  # metres between the bodies of two who fight
# Aims are kept for sizes, bearings and rises that differ by less than these.
_SIZE_STEP, _BEARING_STEP, _RISE_STEP = 0.015, np.radians(4), 0.04
_MOST_POINTS, _MOST_MOMENTS, _KEPT_AIMS = 200, 15, 4096


class Part(NamedTuple):
    """One of the two in an action."""

    character: int
    name: str  # one of `PAIRED_CLIPS`, or empty for its idle
    clip: int  # the one that it has drawn for that, or NONE
    option: int  # which of that clip's sweeps it has, by its props
    size: float


class Timing(NamedTuple):
    """A clip's length, and its moments of contact and release, in seconds at a tempo of 1."""

    duration: float
    contact: float
    release: float


class PairedClips:
    def __init__(self, world: World) -> None:
        self._world, self._clips = world, world.playback.clips
        self._characters = [*world.scene.characters.values(), None]
        self._heights = [(each and each.height) or STAND_IN_HEIGHT for each in self._characters]
        self._reach, self._front = np.array([self._extents(row) for row in range(len(self._characters))]).T
        self._aim = functools.lru_cache(_KEPT_AIMS)(self._find_aim)

    def can_play(self, rows: Ints, name: str) -> Bools:
        """Returns which agents have a clip for this part."""
        if name not in self._clips.imposed_names:
            return np.zeros(len(rows), bool)
        choices = self._clips.imposed_choice[:, self._clips.imposed_names.index(name)]
        return np.asarray(choices[self._world.agents.character[rows]] != NONE)

    def part_of(self, row: int, name: str) -> Part:
        """Draws the clip that an agent plays under this name. With no name, that is its idle."""
        agents, clips = self._world.agents, self._clips
        character, keys, clip, option = int(agents.character[row]), agents.key[[row]], agents.gaits[row, 0], 0
        if name:
            choice = clips.imposed_choice[[character], clips.imposed_names.index(name)]
            clip = clips.draw_state_clips(choice, keys, self._world.tick)[0]
        if name == READY and self.is_on_guard(row):
            clip = agents.clip[row]
        if (contact := self._contact(character, clip)) and len(contact.sweeps) > 1:
            weights = [sweep.weight for sweep in contact.sweeps]
            option = int(random_numbers.by_weight(keys, weights, "parts", contact.props)[0])
        size = np.exp(round(np.log(agents.size[row]) / _SIZE_STEP) * _SIZE_STEP)
        return Part(character, name, int(clip), option, float(size))

    def is_on_guard(self, row: int) -> bool:
        agents = self._world.agents
        ready = imposed_choice(self._characters[agents.character[row]], READY)
        return bool(agents.clip[row] != NONE and self._clips.names[agents.clip[row]] in ready)

    def timing(self, part: Part) -> Timing:
        clip, (duration, usual, _) = self._clip(part.character, part.clip), _USUAL[part.name]
        duration, contact = (clip.duration, clip.contact) if clip else (duration, None)
        time = contact.time if contact else min(usual, duration / 2)
        return Timing(duration, time, (contact and contact.release) or max(_USUAL_RELEASE * duration, time))

    def aim(self, first: Part, second: Part, facing: float, rise: float) -> Aim:
        """Returns how two are to stand. The second's heading from their line is `facing`."""
        return self._aim(first, second, round(facing / _BEARING_STEP), round(rise / _RISE_STEP))

    def fighting_distances(self, rows: Ints, others: Ints) -> Floats:
        """Returns about how far apart two stand when either can strike the other."""
        agents = self._world.agents
        spans = (self._reach + self._front)[agents.character] * agents.size
        radius = np.maximum(agents.properties["radius"], self._front[agents.character] * agents.size)
        return np.maximum((spans[rows] + spans[others]) / 2, radius[rows] + radius[others] + _LEAST_GAP)

    def _find_aim(self, first: Part, second: Part, bearings: int, rises: int) -> Aim:
        one, other = self._body(first), self._body(second)
        rise = np.array([0, 0, rises * _RISE_STEP])
        other = Body(other.touching.reshape(-1, 3) + rise, other.outline + rise, other.height)
        if first.name == HANDSHAKE:
            return aim_handshake(one, other)
        contact, touch = self._contact(first.character, first.clip), _TOUCH * min(one.height, other.height)
        waist = contact.waist * first.size if contact and contact.waist is not None else None
        return aim_blow(one, waist, other, bearings * _BEARING_STEP, min(touch, _MOST_TOUCH))

    def _body(self, part: Part) -> Body:
        clip, height = self._clip(part.character, part.clip), self._heights[part.character]
        outline = clip.outline if clip else None
        points = outline.points if outline else self._usual_outline(part.character)
        if part.name in ("", READY):
            touching = _thinned(points[: outline.steady] if outline else points)
        else:
            touching = _limb(part, clip.contact if clip else None, height)
        return Body(touching * part.size, _thinned(points) * part.size, height * part.size)

    def _usual_outline(self, character: int) -> Floats:
        """Returns rings of points round a character that has no outline."""
        known, height = self._characters[character], self._heights[character]
        is_long = known and known.body and known.body.is_long
        size = (
            known.body
            if known and known.body and is_long
            else BodySize(*_TRUNK * height * np.array([2, 1, 1]))
        )
        angles, levels = np.meshgrid(np.arange(12) * np.pi / 6, np.linspace(0.25, 1, 16) * height)
        ahead = np.cos(angles) * np.where(np.cos(angles) > 0, size.front, size.back)
        return np.stack([ahead, np.sin(angles) * size.width / 2, levels], axis=2).reshape(-1, 3)

    def _extents(self, character: int) -> tuple[float, float]:
        """Returns how far a character's blows reach, and how far ahead its body is as it waits for one."""
        known = self._characters[character]
        clips = known.clips if known else {}
        blows = [clips[name].contact for name in imposed_choice(known, ATTACK) if name in clips]
        reaches = [blow.reach for blow in blows if blow and blow.reach]
        stances = (
            clips.get(name) for name in (*imposed_choice(known, READY), *(known.idle if known else ()))
        )
        outlines = [clip.outline.points for clip in stances if clip and clip.outline]
        outline = outlines[0] if outlines else self._usual_outline(character)
        front = outline[outline[:, 2] >= outline[:, 2].mean(), 0].max()
        return float(np.mean(reaches or [_USUAL[ATTACK][2] * self._heights[character]])), float(front)

    def _clip(self, character: int, clip: int) -> Clip | None:
        known = self._characters[character]
        return known.clips.get(self._clips.names[clip]) if known and clip != NONE else None

    def _contact(self, character: int, clip: int) -> Contact | None:
        known = self._clip(character, clip)
        return known.contact if known else None


def paired_clips_of(world: World) -> PairedClips:
    if not isinstance(world.paired_clips, PairedClips):
        world.paired_clips = PairedClips(world)
    return world.paired_clips


def _limb(part: Part, contact: Contact | None, height: float) -> Floats:
    """Returns moments x points x 3 of what strikes, blocks or clasps, stretched to the clip's reach."""
    if contact and contact.sweeps:
        stretch = contact.reach / max(reach_of(contact.sweeps), 1e-9) if contact.reach else 1
        points = contact.sweeps[part.option].points * [stretch, stretch, 1]
        extra = max(len(points) - _MOST_MOMENTS + 1, 0) // 2
        return points[extra : len(points) - extra, :: points.shape[1] * len(points) // _MOST_POINTS + 1]
    reach = (contact and contact.reach) or _USUAL[part.name][2] * height
    levels = [0.58] if part.name == HANDSHAKE else np.linspace(0.2, 0.9, 15)
    return np.array([[(reach, 0, level * height) for level in levels]])


def _thinned(points: Floats) -> Floats:
    return points[:: len(points) // _MOST_POINTS + 1]
