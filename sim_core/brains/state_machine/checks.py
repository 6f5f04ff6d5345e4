"""Finds problems in the structure of brains, as opposed to those in their code."""

from collections.abc import Iterable, Iterator

from ...base.errors import Problem, suggest_name
from ...base.values import Type
from ...language.registry import Registry
from ...scene import sub_brains
from ...scene.actions.imposed_clips import GET_UP, SEATED, SIT_DOWN, clips_imposed_on, imposed_clip_names
from ...scene.brain import Brain
from ...scene.decision_models import DEFEATED, IDLE, STATES
from ...scene.model import Scene
from ...scene.rides import paired_mounts
from ...scene.sub_brains import Brains

_KEYWORDS = ("world", "brain", "other")


def reachable_states(brain: Brain) -> set[str]:
    if brain.agenda:
        return {IDLE, DEFEATED, *(rule.goal for rule in brain.agenda.rules)}
    if brain.selector:
        return {state.name for state in brain.states}
    following = {state.name: [link.to for link in state.transitions] for state in brain.states}
    reached, waiting = {brain.start}, [brain.start]
    while waiting:
        new = set(following[waiting.pop()]) - reached
        reached |= new
        waiting += new
    return reached


def structure_problems(brains: Brains, registry: Registry) -> Iterator[Problem]:
    """Yields unreachable states, calls that never return, and properties that hide built-ins."""
    reachable = {name: reachable_states(brain) for name, brain in brains.items()}
    stops = {name: {state.name for state in brain.states if state.stop} for name, brain in brains.items()}
    can_stop = {name for name in brains if stops[name] & reachable[name]}
    for brain in brains.values():
        for name in brain.properties:
            if name in registry.variables or name in _KEYWORDS:
                fault = f'the property "{name}" hides the built-in name. Rename it, if you need both.'
                yield Problem(brain.name, None, fault, is_error=False)
        yield from _unraised_goals(brain)
        for state in (state for state in brain.states if not state.is_task):
            if state.name not in reachable[brain.name]:
                fault = "nothing leads here from the start. Add a transition to it, or remove it."
                fault = "no rule gives this goal. Add one, or remove it." if brain.agenda else fault
                yield Problem(brain.name, state.name, fault, is_error=False)
            if brain.kind != STATES:
                continue
            waits = not all(transition.interrupt for transition in state.transitions)
            if state.brain and state.brain not in can_stop and (waits or not state.transitions):
                fault = f'"{state.brain}" cannot stop, so agents never come back. Lead it to a stop state'
                fault += ", or have a transition here interrupt it."
                yield Problem(brain.name, state.name, fault, is_error=waits)


def _unraised_goals(brain: Brain) -> Iterator[Problem]:
    """Yields a warning for each behaviour whose goals nothing raises."""
    if not brain.selector:
        return
    behaviours = brain.selector.behaviours
    listed = {*brain.selector.motivations, *(goal for behaviour in behaviours for goal in behaviour.raises)}
    for behaviour in behaviours:
        if behaviour.goals and listed.isdisjoint(behaviour.goals):
            fault = "nothing raises any of its goals, so it is never chosen. Make one of them a motivation."
            yield Problem(brain.name, behaviour.name, fault, is_error=False)


def family_problems(brains: Brains, root: str) -> Iterator[Problem]:
    """Yields the properties on whose type an agent's brains disagree. It has only one of each."""
    declared, implied = sub_brains.agent_properties(brains, root), sub_brains.implied_properties(brains, root)
    for brain in sub_brains.brain_hierarchy(brains, root):
        for name, prop in brain.properties.items():
            if prop.type is not declared[name].type:
                built_in = "for its body, senses, goals, genes or fuzzy outputs"
                where = built_in if name in implied else f'under "{root}"'
                fault = f'"{name}" is {prop.type.phrase} here, but {declared[name].type.phrase} {where}.'
                yield Problem(brain.name, None, f"{fault} Rename one.")
            elif name in implied and (wanted := implied[name].unmet_requirement(prop.default)):
                yield Problem(brain.name, None, f'"{name}" must be {wanted}.')


def misplaced_keys(scene: Scene) -> Iterator[Problem]:
    """Yields keys that became properties by mistake, as one below [properties] does in TOML."""
    remedy = "is a property here. If that is not meant, move its line above the properties."
    for brain in scene.brains.values():
        others = [state.name for state in brain.states if state.name != brain.start]
        tables = brain.properties, brain.shared
        if any("start" in table and table["start"].default in others for table in tables):
            yield Problem(brain.name, None, f'"start" {remedy}', is_error=False)
    targets, places = (target.entity for target in scene.targets), (place.entity for place in scene.places)
    for entity in (scene.world, *scene.entities, *targets, *places):
        declared = entity.properties.get("perform")
        if declared and declared.type is Type.TEXT and not entity.perform:
            owner = "The world" if entity is scene.world else f'Entity "{entity.name}"'
            yield Problem(None, None, f'"perform" {remedy}', owner, is_error=False)


def clip_problems(scene: Scene) -> Iterator[Problem]:
    """Yields the clips that characters lack. A character with no clips is a still, and lacks none."""
    # The mount of a pair plays whichever of its rider's clips it has.
    emitters = (emitter for emitter in scene.emitters if emitter.name not in paired_mounts(scene))
    pairs = ((emitter.brain, name) for emitter in emitters for name in emitter.characters)
    imposed = imposed_clip_names(scene)
    for root, name in dict.fromkeys(pairs):
        if (character := scene.characters[name]).clips:
            for clip, brain, state in sub_brains.clips_played(scene.brains, root, character.state_clips):
                if clip not in character.clips:
                    hint = suggest_name(clip, character.clips, most=None)
                    yield missing_clip(brain, state, name, clip, hint)
            yield from unknown_clip_states(scene.brains, name, character.state_clips, imposed)
    yield from _lacking_imposed_clips(scene)


def _lacking_imposed_clips(scene: Scene) -> Iterator[Problem]:
    """Yields a warning for each character that has clips, but not all that may be imposed on it."""
    wanted: dict[str, set[str]] = {}
    for emitter in scene.emitters:
        for name in emitter.characters:
            wanted.setdefault(name, set()).update(clips_imposed_on(scene, emitter, only_needed=True))
    for name, clips in wanted.items():
        character = scene.characters[name]
        if character.clips and (lacking := sorted(clips - {*character.clips, *character.state_clips})):
            listed = ", ".join(f'"{clip}"' for clip in lacking)
            fault = f"it has no clip {listed}, so it plays its idle instead. Choose one under State Clips."
            yield Problem(None, None, fault, f'Character "{name}"', is_error=False)


def unknown_clip_states(
    brains: Brains, character: str, table: Iterable[str], imposed: Iterable[str]
) -> Iterator[Problem]:
    """Yields a warning for each state in a character's table of clips that is no state or imposed clip."""
    stacks = sub_brains.call_stacks(brains, list(brains)) if table else ()
    endings = {ending for stack in stacks for ending in sub_brains.path_suffixes(stack.path)}
    endings.update(imposed, (SEATED, SIT_DOWN, GET_UP))
    for key in table:
        if key not in endings:
            fault = f'it has a clip for "{key}", which is no state. {suggest_name(key, endings)}'
            yield Problem(None, None, fault, f'Character "{character}"', is_error=False)


def missing_clip(brain: str, state: str, character: str, clip: str, hint: str) -> Problem:
    """Returns the problem to report when a state plays a clip that a character lacks."""
    return Problem(brain, state, f'the character "{character}" has no clip "{clip}". {hint}')
