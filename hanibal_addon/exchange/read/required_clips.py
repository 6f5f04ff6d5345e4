"""What each character has to play, and what is wrong with that."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ....sim_core.base.columns import NONE
from ....sim_core.base.errors import HanibalError, Problem, suggestion
from ....sim_core.base.values import Type
from ....sim_core.brains.state_machine.checks import stray_states
from ....sim_core.recording.recording import Recording
from ....sim_core.recording.splicing import clips_played_by
from ....sim_core.scene.bodies_and_senses import WALKER
from ....sim_core.scene.model import Scene
from ....sim_core.scene.sub_brains import Brains, agent_properties, body_of, clips_played, family_of
from ....sim_core.scene_file.common.table import same_spelling
from ...characters.agent_template import Needs
from ...characters.clips import clip_named, missing_clip_problem, rows_of, state_table
from ...properties.access import characters_of, groups_of, public_name, role_of, settings_of
from ...properties.cues import agent_in
from ..common.locks import characters_by_name
from .entities import Cast


def needs_of_brains(cast: Cast, brains: Brains) -> tuple[dict[Any, Needs], list[Problem]]:
    roots: dict[Any, list[str]] = {}
    for obj in cast.emitters:
        for character in characters_of(settings_of(obj).emitter):
            roots.setdefault(character, []).extend(_brains_of(cast, obj))
    needs, problems = {}, []
    for character, own in roots.items():
        own, table = list(dict.fromkeys(own)), state_table(character)
        played = [each for root in own for each in clips_played(brains, root, table)]
        gestures = {
            state.gesture for root in own for brain in family_of(brains, root) for state in brain.states
        }
        names = {clip for clip, _, _ in played}
        goes_aloft = any(body_of(brains, root) != WALKER for root in own)
        needs[character] = Needs(names, names & gestures, goes_aloft)
        problems += [missing_clip_problem(character, *each) for each in played]
        listed = [same_spelling(row.name) for row in settings_of(character).character.state_clips if row.name]
        problems += [*stray_states(brains, character.name, listed), *_look_problems(character, brains, own)]
    return needs, list(filter(None, problems))


def add_needs_of_edits(needs: dict[Any, Needs], fixes: list[Any], locks: Mapping[Any, Recording]) -> None:
    """A clip that a character lacks is left out: the core then says so."""

    def add(character: Any, clips: set[str], gestures: set[str]) -> None:
        old = needs.get(character, Needs())
        own = {name for name in clips | gestures if name and clip_named(name, character)}
        needs[character] = Needs({*old.clips, *own}, {*old.gestures, *(gestures & own)}, old.goes_aloft)

    characters = characters_by_name() if locks else {}
    for lock in locks.values():
        for index in np.unique(lock.character[lock.character != NONE]).tolist():
            if character := characters.get(lock.character_names[index]):
                add(character, *(clips_played_by(lock, index, [channel]) for channel in ("clip", "gesture")))
    for fix in fixes:
        if fix.character and role_of(fix.character) != "CHARACTER":
            raise HanibalError(
                f'The fix of "{agent_in(fix)}": "{fix.character.name}" is no character. Choose one.'
            )
        is_cast = fix.emitter and role_of(fix.emitter) == "EMITTER"
        usual = (
            [each for each in characters_of(settings_of(fix.emitter).emitter) if each in needs]
            if is_cast
            else []
        )
        clips, gestures = {same_spelling(fix.clip)}, {same_spelling(fix.gesture)}
        for character in [fix.character] if fix.character else usual:
            inherited = [needs[each] for each in usual if fix.character]
            add(
                character,
                clips.union(*(each.clips for each in inherited)),
                gestures.union(*(each.gestures for each in inherited)),
            )


def listed_clips(shot: Scene) -> dict[str, list[str]]:
    """By character, all the clips that a fix could name. The shot itself holds only those that it plays."""
    characters = characters_by_name() if any(fix.clip or fix.gesture for fix in shot.fixes) else {}
    return {name: [row.name for row in rows_of(character)] for name, character in characters.items()}


def _brains_of(cast: Cast, emitter: Any) -> Iterator[str]:
    """Its own, and those of the tasks that its agents may be given."""
    yield cast.tables[emitter]["brain"]
    for task in cast.cues["direction"]:
        is_in_group = not task["group"] or not set(task["group"]).isdisjoint(groups_of(emitter))
        named = {agent.rpartition(" ")[0] for agent in task["agents"]}
        if task.get("brain") and is_in_group and (not named or public_name(emitter) in named):
            yield task["brain"]


def _look_problems(character: Any, brains: Brains, roots: list[str]) -> Iterator[Problem]:
    declared = (each for root in roots for each in agent_properties(brains, root).items())
    known = {name for name, each in declared if each.type in (Type.NUMBER, Type.BOOLEAN)}
    for name in (row.name.strip() for row in settings_of(character).character.looks):
        if name and name not in known:
            fault = f'its brains have no number or boolean "{name}". {suggestion(name, known)}'
            yield Problem(None, None, fault, f'Character "{character.name}", Looks')
