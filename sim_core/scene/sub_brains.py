"""Works out which brains call which, and the properties, body, senses and clips that this gives."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..base import limits
from ..base.errors import BrainError, Problem
from ..base.values import BODY_PROPERTIES, Distribution, Property, Type, example_values
from .bodies_and_senses import BODIES, GOAL_PROPERTIES, SENSES, WALKER, merge_declaration
from .brain import Brain, State
from .character import Weights
from .model import Emitter

Brains = Mapping[str, Brain]
# The choice properties by which a brain gives an agent another clip for a role.
GAIT_PROPERTIES = {"idles_with": "idle", "walks_with": "walk"}


def brain_hierarchy(brains: Brains, root: str) -> list[Brain]:
    """Returns a brain and all that it calls, directly or not, the nearest first."""
    seen, hierarchy = {root}, [brains[root]]
    for brain in hierarchy:
        for state in brain.states:
            if state.brain and state.brain not in seen:
                seen.add(state.brain)
                hierarchy.append(brains[state.brain])
    return hierarchy


def agent_properties(brains: Brains, root: str) -> dict[str, Property]:
    """Returns all the properties of an agent with this brain. Of two declarations, the caller's counts."""
    declared: dict[str, Property] = {}
    for brain in reversed(brain_hierarchy(brains, root)):
        declared = {**brain.properties, **declared, **brain.properties}
    implied = implied_properties(brains, root)
    for name in declared.keys() & implied.keys():
        declared[name] = merge_declaration(implied[name], declared[name])
    return {**BODY_PROPERTIES, **implied, **declared}


def gait_choices(brains: Brains, root: str, *keys: str) -> list[str]:
    """Returns the names of the clips that a brain may choose by these of the `GAIT_PROPERTIES`, or by any."""
    declared = agent_properties(brains, root)
    return [name for key in keys or GAIT_PROPERTIES if key in declared for name in declared[key].choices]


def body_of(brains: Brains, root: str) -> str:
    """Returns an agent's body: that of the nearest brain in its hierarchy that is no walker."""
    return next((brain.body for brain in brain_hierarchy(brains, root) if brain.body != WALKER), WALKER)


def senses_of(brains: Brains, root: str) -> list[str]:
    """Returns the senses that a brain or any of its sub-brains switches on."""
    chosen = {sense for brain in brain_hierarchy(brains, root) for sense in brain.senses}
    return [sense for sense in SENSES if sense in chosen]


def implied_properties(brains: Brains, root: str) -> dict[str, Property]:
    """Returns the properties that come with an agent's body, senses, goals, fuzzy outputs and genes."""
    sets = [BODIES[body_of(brains, root)], *(SENSES[sense] for sense in senses_of(brains, root))]
    sets += [GOAL_PROPERTIES] * has_goals(brains, root)
    implied = {name: declared for properties in sets for name, declared in properties.items()}
    for brain in reversed(brain_hierarchy(brains, root)):
        for name, output in brain.expert.outputs.items() if brain.expert else ():
            concluded = Property(Type.NUMBER, output.default, range=output.range, hidden=True, id=output.id)
            implied.setdefault(name, concluded)
        for name, gene in brain.evolution.genes.items() if brain.evolution else ():
            base = implied.get(name) or BODY_PROPERTIES.get(name) or Property(Type.NUMBER, 0.0)
            if base.type is Type.NUMBER:
                implied[name] = dataclasses.replace(
                    base, default=gene.range, range=gene.range, id=gene.id, automatic=False
                )
    return implied


def has_goals(brains: Brains, root: str) -> bool:
    """Returns whether a brain or any of its sub-brains has goal rules."""
    return any(brain.agenda for brain in brain_hierarchy(brains, root))


def is_born_aloft(brains: Brains, emitter: Emitter) -> bool:
    """Returns whether an emitter places its agents in the air. If only some start there, the rest land."""
    body = body_of(brains, emitter.brain)
    if "starts_in_air" not in BODIES[body]:
        return body != WALKER
    default = agent_properties(brains, emitter.brain)["starts_in_air"].default
    value = emitter.properties.get("starts_in_air", default)
    return any(example_values(value)) if isinstance(value, Distribution) else bool(value)


def call_problems(brains: Brains) -> Iterator[Problem]:
    """Yields the calls that form a cycle or exceed the limits. If there are none, `call_stacks` is safe."""
    depth: dict[str, int] = {}
    stacks: dict[str, int] = {}
    waiting = dict(brains)
    while ready := [brain for brain in waiting.values() if not brain.calls & waiting.keys()]:
        for brain in ready:
            del waiting[brain.name]
            depth[brain.name] = 1 + max((depth[name] for name in brain.calls), default=0)
            stacks[brain.name] = sum(1 + stacks.get(state.brain or "", 0) for state in brain.states)
            for state in brain.states:
                if depth.get(state.brain or "") == limits.CALL_DEPTH:
                    fault = f"brains call each other over {limits.CALL_DEPTH} deep here. Merge some levels."
                    yield Problem(brain.name, state.name, fault)
            if stacks[brain.name] > limits.STACKS >= max((stacks[name] for name in brain.calls), default=0):
                fault = f"counting each call, it has over {limits.STACKS:,} states. Call fewer brains."
                yield Problem(brain.name, None, fault)
    for brain in waiting.values():
        for state in brain.states:
            if state.brain and brain in brain_hierarchy(brains, state.brain):
                fault = f'"{state.brain}" leads back to this brain, so the calls would never end.'
                yield Problem(brain.name, state.name, f"{fault} Call another brain.")
                break


class CallStack(NamedTuple):
    """A call stack that an agent can have: a state, and through `caller` the meta states above it."""

    root: str
    brain: Brain
    state: State
    path: str  # such as "clap/loop"
    caller: int | None  # an index into the same list
    depth: int


def call_stacks(brains: Brains, roots: list[str]) -> list[CallStack]:
    """Returns all call stacks under `roots`. One call's states lie together, in order, after their caller."""
    for problem in call_problems(brains):
        raise BrainError(problem)
    stacks: list[CallStack] = []
    for root in roots:
        stacks += [CallStack(root, brains[root], state, state.name, None, 0) for state in brains[root].states]
    for index, meta in enumerate(stacks):
        if meta.state.brain:
            called = brains[meta.state.brain]
            stacks += [
                CallStack(meta.root, called, state, f"{meta.path}/{state.name}", index, meta.depth + 1)
                for state in called.states
            ]
    return stacks


def path_suffixes(path: str) -> list[str]:
    """Returns the suffixes of a path, the longest first: "a/b" gives "a/b" and "b"."""
    names = path.split("/")
    return ["/".join(names[first:]) for first in range(len(names))]


def clips_of(stacks: list[CallStack], index: int, table: Mapping[str, Weights]) -> tuple[Weights, CallStack]:
    """Returns the clips that a call stack may play, and the innermost state with any, which gives them.

    A character's `table` comes before the brain's own clips. Its longest key that ends the path counts.
    """
    stack = stacks[index]
    state_clips = {stack.state.clip: 1.0} if stack.state.clip else {}
    clips = next((table[suffix] for suffix in path_suffixes(stack.path) if suffix in table), state_clips)
    return (clips, stack) if clips or stack.caller is None else clips_of(stacks, stack.caller, table)


def gesture_of(stacks: list[CallStack], index: int) -> tuple[str | None, CallStack]:
    """Returns the gesture of a call stack, and the innermost state with one, which gives it."""
    stack = stacks[index]
    is_found = stack.state.gesture or stack.caller is None
    return (stack.state.gesture, stack) if is_found else gesture_of(stacks, stack.caller or 0)


def clips_played(brains: Brains, root: str, table: Mapping[str, Weights]) -> dict[tuple[str, str, str], None]:
    """Returns (clip, brain, state) for each clip or gesture that an agent with this brain can play."""
    stacks = call_stacks(brains, [root])
    played: dict[tuple[str, str, str], None] = {}
    for index in (index for index, stack in enumerate(stacks) if not stack.state.brain):
        (clips, owner), (gesture, gesture_owner) = clips_of(stacks, index, table), gesture_of(stacks, index)
        found = [*((clip, owner) for clip in clips), (gesture, gesture_owner)]
        played |= {(clip, stack.brain.name, stack.state.name): None for clip, stack in found if clip}
    return played
