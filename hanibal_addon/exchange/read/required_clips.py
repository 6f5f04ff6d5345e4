"""Works out which clips each character has to play, and reports those that it lacks."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ....sim_core.base.columns import NONE
from ....sim_core.base.errors import HanibalError, Problem, suggest_name
from ....sim_core.base.values import Type
from ....sim_core.brains.state_machine.checks import unknown_clip_states
from ....sim_core.recording.recording import Recording
from ....sim_core.recording.splicing import clips_played_by
from ....sim_core.scene.actions.falls import FALLING_CLIPS
from ....sim_core.scene.actions.imposed_clips import SEATED, imposed_clip_names
from ....sim_core.scene.bodies_and_senses import VEHICLE, WALKER
from ....sim_core.scene.items import CARRYING_CLIPS
from ....sim_core.scene.model import Scene
from ....sim_core.scene.rides import RIDER_SUFFIX, RIDING_CLIPS
from ....sim_core.scene.sub_brains import (
    Brains,
    agent_properties,
    body_of,
    brain_hierarchy,
    clips_played,
    gait_choices,
)
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document
from ...characters.agent_template import RequiredClips
from ...characters.clip_folder.catalogue import catalogue
from ...characters.clips import clip_named, clip_rows, missing_clip_problem, state_clip_weights
from ...characters.riding.mounts import bodies_of, paired_mount
from ...properties.access import (
    characters_of,
    groups_of,
    objects_with_role,
    public_name,
    role_of,
    settings_of,
)
from ...properties.character_parts import is_vehicle
from ...properties.cues import HanibalFix, stored_agent_name
from ..common.locks import characters_by_name
from .entities import EntityTables

ClipNeeds = dict[Object, RequiredClips]  # by character


def needs_of_brains(tables: EntityTables, brains: Brains) -> tuple[ClipNeeds, list[Problem]]:
    """Returns what each character must play for its emitters' brains, and the problems with that."""
    roots: dict[Object, list[str]] = {}
    for obj in tables.emitters:
        # The rider of a pair that does not walk is idle.
        is_idle = paired_mount(obj) and body_of(brains, tables.by_object[obj]["brain"]) != WALKER
        for character in characters_of(settings_of(obj).emitter):
            roots.setdefault(character, []).extend(() if is_idle else _brain_names(tables, obj))
    needs, problems = {}, []
    for character, used in roots.items():
        used, table = list(dict.fromkeys(used)), state_clip_weights(character)
        played = [use for root in used for use in clips_played(brains, root, table)]
        hierarchy = (brain for root in used for brain in brain_hierarchy(brains, root))
        gestures = {state.gesture for brain in hierarchy for state in brain.states}
        names = {clip for clip, _, _ in played}
        gaits = {name for root in used for name in gait_choices(brains, root)}
        goes_aloft = any(body_of(brains, root) != WALKER for root in used)
        needs[character] = RequiredClips(names, names & gestures, goes_aloft, gaits)
        problems += [_missing_clip_problem(character, *use) for use in played]
        problems += _look_problems(character, brains, used)
    for obj in tables.emitters:
        if any(body_of(brains, root) == VEHICLE for root in _brain_names(tables, obj)):
            fault = (
                "it is to drive, but has no wheels. Select it and press Use as Vehicle, or choose another."
            )
            unfit = (character for character in bodies_of(obj) if not is_vehicle(character))
            problems += [Problem(None, None, fault, f'Character "{each.name}"') for each in unfit]
    _add_needs_of_mounts(needs, tables, brains)
    return needs, list(filter(None, problems))


def state_clip_problems(needs: ClipNeeds, shot: Scene) -> Iterator[Problem]:
    """Yields a warning for each row of State Clips that names no state, and no clip that may be imposed."""
    imposed = {*imposed_clip_names(shot), *RIDING_CLIPS, *CARRYING_CLIPS, *FALLING_CLIPS}
    for character, need in needs.items():
        rows = settings_of(character).character.state_clips
        listed = [normalize_name(row.name) for row in rows if row.name]
        yield from unknown_clip_states(shot.brains, character.name, listed, {*imposed, *need.imposed})


def _add_needs_of_mounts(needs: ClipNeeds, tables: EntityTables, brains: Brains) -> None:
    """Adds the mounts of pairs, which need not have their brains' clips."""
    for obj in tables.emitters:
        if mount := paired_mount(obj):
            roots, old = list(_brain_names(tables, obj)), needs.get(mount, RequiredClips())
            asked = {
                clip for root in roots for clip, _, _ in clips_played(brains, root, state_clip_weights(mount))
            }
            own = {name for name in asked if clip_named(name, mount)}
            gestures = {
                state.gesture
                for root in roots
                for brain in brain_hierarchy(brains, root)
                for state in brain.states
            }
            needs[mount] = old._replace(
                clips={*old.clips, *own},
                gestures={*old.gestures, *(own & gestures)},
                goes_aloft=old.goes_aloft or any(body_of(brains, root) != WALKER for root in roots),
            )


def add_needs_of_edits(needs: ClipNeeds, fixes: list[HanibalFix], locks: list[Recording]) -> None:
    """Adds the clips that fixes and locks play. One that a character lacks is left for the core to report."""

    def add(character: Object, clips: set[str], gestures: set[str], imposed: set[str]) -> None:
        old = needs.get(character, RequiredClips())
        known = {name for name in clips | gestures if name and clip_named(name, character)}
        all_clips, all_gestures = {*old.clips, *known}, {*old.gestures, *(gestures & known)}
        needs[character] = old._replace(
            clips=all_clips, gestures=all_gestures, imposed={*old.imposed, *imposed}
        )

    characters, falling = characters_by_name() if locks else {}, list[Object]()
    for lock in locks:
        for index in np.unique(lock.character[lock.character != NONE]).tolist():
            if character := characters.get(lock.character_names[index]):
                clips, gestures = (clips_played_by(lock, index, [channel]) for channel in ("clip", "gesture"))
                sits = lock.storage.has_channel("seat") or lock.storage.has_channel("ride")
                add(character, clips, gestures, {SEATED} if sits else set())
                falling += [character] * bool(lock.falls)
    for fix in fixes:
        if fix.character and role_of(fix.character) != "CHARACTER":
            fault = f'"{fix.character.name}" is no character. Choose one.'
            raise HanibalError(f'The fix of "{stored_agent_name(fix)}": {fault}')
        has_emitter = fix.emitter and role_of(fix.emitter) == "EMITTER"
        listed = list(bodies_of(fix.emitter)) if fix.emitter and has_emitter else _riders_named(fix)
        usual = [character for character in listed if character in needs]
        inherited = [needs[obj] for obj in usual if fix.character]
        clips = {normalize_name(fix.clip)}.union(*(need.clips for need in inherited))
        gestures = {normalize_name(fix.gesture)}.union(*(need.gestures for need in inherited))
        for character in [fix.character] if fix.character else usual:
            add(character, clips, gestures, {name for need in inherited for name in need.imposed})
            if fix.use_fall or any(need.falls for need in inherited):
                falling.append(character)
        if fix.use_fall and any(needs[character].seat_bones is not None for character in usual):
            falling += [character for character, need in needs.items() if need.rides]
    # One fix may make an agent fall, and another give it a character.
    fallen = {stored_agent_name(fix) for fix in fixes if fix.use_fall}
    falling += [fix.character for fix in fixes if fix.character and stored_agent_name(fix) in fallen]
    for character in falling:
        add(character, set(), set(), set(FALLING_CLIPS))
        needs[character] = needs[character]._replace(falls=True)


def _riders_named(fix: HanibalFix) -> list[Object]:
    """Returns the characters of a fixed agent that is the rider of a pair, and so has no emitter."""
    emitters = objects_with_role(fix.id_data, "EMITTER")
    pairs = (obj for obj in emitters if public_name(obj) + RIDER_SUFFIX == fix.emitter_name)
    return [character for obj in pairs for character in characters_of(settings_of(obj).emitter)]


def listed_clips(shot: Scene) -> dict[str, list[str]]:
    """Returns by character all the clips that a fix could name. The shot holds only those that it plays."""
    characters = characters_by_name() if any(fix.clip or fix.gesture for fix in shot.fixes) else {}
    return {name: [row.name for row in clip_rows(character)] for name, character in characters.items()}


def _missing_clip_problem(character: Object, clip: str, brain: str, state: str) -> Problem | None:
    """A bake takes nothing from the clip folder, which another machine may lack. It only points there."""
    problem = missing_clip_problem(character, clip, brain, state)
    if problem and any(each.name.casefold() == clip.casefold() for each in catalogue().clips):
        return problem._replace(
            message=f"{problem.message} The clip folder has it: add it under Clip Library."
        )
    return problem


def _brain_names(tables: EntityTables, emitter: Object) -> Iterator[str]:
    """Yields the names of an emitter's brain, and of the brains of tasks that its agents may be given."""
    yield tables.by_object[emitter]["brain"]
    yield from (task["brain"] for task in _directions_for(tables, emitter) if task.get("brain"))


def _directions_for(tables: EntityTables, emitter: Object) -> Iterator[Document]:
    """Yields the tables of the directions that may choose some of an emitter's agents."""
    for direction in tables.cues["direction"]:
        is_in_group = not direction["group"] or not set(direction["group"]).isdisjoint(groups_of(emitter))
        named = {agent.rpartition(" ")[0] for agent in direction["agents"]}
        if is_in_group and (not named or public_name(emitter) in named):
            yield direction


def _look_problems(character: Object, brains: Brains, roots: list[str]) -> Iterator[Problem]:
    """Yields a problem for each of a character's Looks that reads no number or boolean of its brains."""
    declared = (pair for root in roots for pair in agent_properties(brains, root).items())
    known = {name for name, declaration in declared if declaration.type in (Type.NUMBER, Type.BOOLEAN)}
    for name in (row.name.strip() for row in settings_of(character).character.looks):
        if name and name not in known:
            fault = f'its brains have no number or boolean "{name}". {suggest_name(name, known)}'
            yield Problem(None, None, fault, f'Character "{character.name}", Looks')
