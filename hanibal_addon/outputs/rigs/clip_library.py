"""Lets an update go on using the last bake's actions of clips, wherever the new ones would be the same."""

import dataclasses
from collections.abc import Generator, Iterator, Mapping

from bpy.types import Action

from ...characters.agent_template import AgentTemplate, ClipActions
from ...characters.posing.lazy_actions import curves_digest

_MARK = "hanibal_clip"


def clip_mark(action: Action) -> str:
    """Returns a shared action's digest and its role, as they were baked. Any other action has none."""
    return str(action.get(_MARK, ""))


def clip_role(action: Action) -> str:
    """Returns which clip of which character a shared action is, and for which of its parts."""
    return clip_mark(action).partition(" ")[2]


def clip_actions(template: AgentTemplate) -> Iterator[tuple[ClipActions, Action]]:
    """Yields each action of a template's clips and gestures, after its clip."""
    for clip in (*template.clips.values(), *template.gestures.values()):
        yield from ((clip, action) for action in clip.actions.values())


def with_old_clips(
    template: AgentTemplate, old: Mapping[str, Action]
) -> Generator[float, None, AgentTemplate]:
    """Returns a template with the actions of `old` that fit it. It writes and marks the others."""
    clips, gestures = dict(template.clips), dict(template.gestures)
    for chosen in (clips, gestures):
        for name, clip in chosen.items():
            actions = {}
            for target in clip.actions:
                mark = f"{curves_digest(clip.curves, target)}/{clip.frames} {clip.name} {tuple(target)}"
                if mark not in old:
                    clip.actions[target][_MARK] = mark
                actions[target] = old.get(mark) or clip.actions[target]
            chosen[name] = clip._replace(actions=actions)
            yield 0
    return dataclasses.replace(template, clips=clips, gestures=gestures)
