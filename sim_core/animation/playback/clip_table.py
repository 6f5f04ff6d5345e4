"""A scene's clips as tables by character and clip. A last row and column serve NONE."""

import itertools
from collections.abc import Callable

import numpy as np

from ...agents.entity_index import EntityIndex
from ...base import random_numbers
from ...base.arrays import Floats, Ints, RandomKeys
from ...base.columns import NONE
from ...scene.actions.imposed_clips import GET_UP, SEATED, SIT_DOWN, imposed_clip_names, is_seated_name
from ...scene.character import Character, Clip, Weights
from ...scene.rides import RIDING_CLIPS
from ...scene.sub_brains import clips_of, gait_choices, gesture_of
from ...scene_file.characters import ROLES
from .pace import longest_stride_share, natural_speed


class ClipTable:
    def __init__(self, entity_index: EntityIndex) -> None:
        stacks, self._characters = entity_index.stacks, list(entity_index.scene.characters.values())
        tables = [*(character.state_clips for character in self._characters), {}]
        found = [[clips_of(stacks, index, table) for index in range(len(stacks))] for table in tables]
        # The mount of a pair has its rider's brain, and need not have the clips that this asks for.
        for row, character in enumerate(self._characters):
            found[row] = [(_among(weights, character), stack) for weights, stack in found[row]]
        gestures = [gesture_of(stacks, index)[0] for index in range(len(stacks))]
        self._gaits_by_role = list(map(_gaits_by_role, self._characters))
        state_weights = [weights for row in found for weights, _ in row]
        self.imposed_names = imposed_clip_names(entity_index.scene)
        bodies = [*self._characters, None]
        imposed = [[imposed_choice(body, name) for name in self.imposed_names] for body in bodies]
        state_weights += itertools.chain(*imposed)
        leads = {
            (row, clip): _leads(bodies[row], clip)
            for row, choices in enumerate(imposed)
            for clip in itertools.chain(*choices)
        }
        used = set(itertools.chain(*state_weights, *itertools.chain(*self._gaits_by_role)))
        used.update(filter(None, itertools.chain(*leads.values())))
        offered = {
            name for root in entity_index.roots for name in gait_choices(entity_index.scene.brains, root)
        }
        used.update(name for character in self._characters for name in offered & character.clips.keys())
        used.update(*(character.footwork_clips for character in self._characters))
        self.names = tuple(sorted(used.union(filter(None, gestures))))
        self._index_of = {name: index for index, name in enumerate(self.names)}

        # A choice is a state's alternative clips. By character and stack: which, and at what depth it lies.
        distinct = dict.fromkeys(tuple(weights.items()) for weights in state_weights if weights)
        numbers = {items: number for number, items in enumerate(distinct)}
        self._choices = list(map(dict, numbers))
        choices = [[numbers.get(tuple(weights.items()), NONE) for weights, _ in row] for row in found]
        self.clip_choice = np.array(choices)
        self.clip_choice_depth = np.array([[stack.depth for _, stack in row] for row in found])
        self.imposed_choice = np.array(
            [[numbers.get(tuple(weights.items()), NONE) for weights in (*row, {})] for row in imposed]
        )
        sitting = {stack.root for stack in stacks if is_seated_name(stack.state.clip or "")}
        self.brain_sits = np.array([stack.root in sitting for stack in stacks])  # by stack
        self.lead_in, self.lead_out = ways = np.full((2, len(bodies), len(self.names) + 1), NONE)
        for (row, clip), names in leads.items():
            ways[:, row, self._index_of[clip]] = [self._index_of.get(name, NONE) for name in names]
        of_seats = {name for (_, clip), names in leads.items() if clip == SEATED for name in names}
        is_seat_way = [name in of_seats or name.rstrip("+") in (SIT_DOWN, GET_UP) for name in self.names]
        self.is_seat_way = np.array([*is_seat_way, False])  # by clip: it sits down or gets up
        self.gesture = np.array([self._index_of.get(name or "", NONE) for name in gestures])

        self.cycles_per_second = self._table(lambda clip: 1 / clip.duration if clip.travel is None else 0)
        self.gestures_per_second = self._table(lambda clip: 1 / clip.duration)
        self.cycles_per_metre = self._table(lambda clip: 0 if clip.travel is None else 1 / clip.travel[-1])
        self.natural_speed = self._table(natural_speed)
        self.longest_stride = np.ones_like(self.natural_speed)
        for row, character in enumerate(self._characters):
            for name in character.clips.keys() & used:
                share = longest_stride_share(character, character.clips[name])
                self.longest_stride[row, self._index_of[name]] = share
        has_clips = np.array([*(bool(character.clips) for character in self._characters), False])
        self.is_lacking = has_clips[:, None] & (self.gestures_per_second == 0)
        self.is_for_riding = np.array([*(name in RIDING_CLIPS for name in self.names), False])
        self.is_once = self._table(lambda clip: clip.once) > 0
        self.contact_share = self._table(
            lambda clip: clip.contact.time / clip.duration if clip.contact else -1
        )
        self.reach = self._table(lambda clip: clip.contact.reach if clip.contact else 0)
        self.ends_seated = self._table(lambda clip: clip.seated) > 0
        self.run_speed = np.array([*(character.run_speed for character in self._characters), np.inf])
        self.height = np.array([*(character.height or 0 for character in self._characters), 0])
        self.fits_steps = np.array([*(character.fit_steps for character in self._characters), False])
        self.paths = {
            (row, self._index_of[clip.name]): clip.path
            for row, character in enumerate(self._characters)
            for clip in character.clips.values()
            if clip.path is not None and clip.name in self._index_of
            if clip.name not in character.footwork_clips
        }

    def draw_gaits(self, characters: Ints, keys: RandomKeys) -> Ints:
        """Returns the clip that each agent plays in each role, such as walk, for life."""
        gaits = np.full((len(keys), len(ROLES)), NONE)
        for character, by_role in enumerate(self._gaits_by_role):
            rows = np.flatnonzero(characters == character)
            for role, weights in enumerate(by_role):
                # One draw serves a clip that stands in for another role too.
                if weights:
                    gaits[rows, role] = self._draw_clips(weights, keys[rows], by_role.index(weights))
        return gaits

    def draw_state_clips(self, choices: Ints, keys: RandomKeys, tick: int) -> Ints:
        """Returns a random clip for each agent from its state's weighted choice of clips, or NONE."""
        clips = np.full(len(keys), NONE)
        for choice in np.unique(choices[choices != NONE]).tolist():
            rows = choices == choice
            clips[rows] = self._draw_clips(self._choices[choice], keys[rows], "tick", tick)
        return clips

    def _draw_clips(self, weights: Weights, keys: RandomKeys, *site: str | int) -> Ints:
        indices = np.array([self._index_of[name] for name in weights])
        return indices[random_numbers.by_weight(keys, weights.values(), "clip", *site)]

    def _table(self, measure: Callable[[Clip], float]) -> Floats:
        """Returns each clip's measure, as characters x clips. The last row and column, for NONE, are 0."""
        table = np.zeros((len(self._characters) + 1, len(self.names) + 1))
        for row, character in enumerate(self._characters):
            for clip in character.clips.values():
                if clip.name in self._index_of:
                    table[row, self._index_of[clip.name]] = measure(clip)
        return table


def imposed_choice(character: Character | None, name: str) -> Weights:
    """Returns the clips that a character may play when this one is imposed: none if it lacks it.

    An agent with no clips at all plays nothing, and its recording holds the name that was asked for.
    """
    if character is None or not character.clips:
        return {name: 1.0}
    return character.state_clips.get(name) or ({name: 1.0} if name in character.clips else {})


def _among(weights: Weights, character: Character) -> Weights:
    """Returns those of some clips that a character has. One that has none at all keeps them."""
    return {name: share for name, share in weights.items() if name in character.clips or not character.clips}


def _leads(character: Character | None, name: str) -> tuple[str, str]:
    """Returns the clips that lead into and out of an imposed one. Either may be empty."""
    if character and character.clips:
        return character.clips[name].lead_in, character.clips[name].lead_out
    return (SIT_DOWN, GET_UP) if name == SEATED else ("", "")


def _gaits_by_role(character: Character) -> list[Weights]:
    """Returns the clips for each role, where a missing role borrows another's. A gait holds still at rest."""
    walk = character.walk or character.run or character.idle
    flap = character.flap or character.glide
    walk = walk or flap
    return [character.idle or walk, walk, character.run or walk, flap, character.glide or flap]
