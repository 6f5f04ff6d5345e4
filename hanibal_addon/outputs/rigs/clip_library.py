"""Lets an update go on using the last bake's actions of clips, wherever the new ones would be the same."""

import dataclasses
from collections.abc import Iterator, Mapping

from bpy.types import Action

from ...characters.agent_template import AgentTemplate, ClipActions
from ...evaluation.bulk_checksums import checksum_of

_MARK = "hanibal_clip"


def clip_mark(action: Action) -> str:
    """Returns a shared action's checksum and its role, as they were baked. Any other action has none."""
    return str(action.get(_MARK, ""))


def clip_role(action: Action) -> str:
    """Returns which clip of which character a shared action is, and for which of its parts."""
    return clip_mark(action).partition(" ")[2]


def clip_actions(template: AgentTemplate) -> Iterator[tuple[ClipActions, Action]]:
    """Yields each action of a template's clips and gestures, after its clip."""
    for clip in (*template.clips.values(), *template.gestures.values()):
        yield from ((clip, action) for action in clip.actions.values())


def with_old_clips(template: AgentTemplate, old: Mapping[str, Action]) -> AgentTemplate:
    """Marks a template's actions, and returns it with those of `old` that have the same marks instead."""

    def chosen(clip: ClipActions) -> ClipActions:
        actions = {}
        for target, action in clip.actions.items():
            mark = action[_MARK] = f"{checksum_of(action)}/{clip.frames} {clip.name} {tuple(target)}"
            actions[target] = old.get(mark, action)
        return clip._replace(actions=actions)

    clips = {name: chosen(clip) for name, clip in template.clips.items()}
    gestures = {name: chosen(clip) for name, clip in template.gestures.items()}
    return dataclasses.replace(template, clips=clips, gestures=gestures)
