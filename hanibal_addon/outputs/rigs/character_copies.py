"""What one character's agents are copied from, and which objects of an old agent can serve as copies."""

import functools
from collections.abc import Collection, Iterable

from bpy.types import ID, Action, Object

from ....sim_core.base.cache import digest_of_data
from ...blender.bake_marks import is_baked
from ...characters.agent_template import AgentTemplate
from ...characters.posing.curve_mapping import ActionTarget
from ...evaluation.fingerprints import fingerprint_of_copies
from .agent_parts import AgentParts, FindTies
from .clip_library import clip_actions, clip_role
from .old_agents import LastBake, OldAgent


class CharacterCopies:
    """The parts and the doubles of one character, with a digest of all that their copies hold."""

    def __init__(
        self, template: AgentTemplate, count: int, find_ties: FindTies, created: list[ID], temporary: list[ID]
    ) -> None:
        self.template, self.shaped_parts = template, template.shaped_parts
        self.parts = AgentParts(template, count, find_ties, created, temporary)
        doubles = (
            AgentTemplate(each.parts, template.root, each.names) for each in template.variation.doubles
        )
        self.doubles = [AgentParts(double, 0, find_ties, created, temporary) for double in doubles]
        self.clips_by_role = {clip_role(action): action for _, action in clip_actions(template)}
        sources = (self.parts, *self.doubles)
        self._named = [
            (each, *pair) for each in sources for pair in zip(each.names[:-1], each.parts, strict=False)
        ]
        copied = {
            data
            for each in sources
            for index in range(len(each.parts))
            for data in each.copier.leads_to(index)
        }
        fingerprint = fingerprint_of_copies([template.root, *(part for *_, part in self._named)], copied)
        layout = [each.names for each in sources], sorted(self.shaped_parts)
        self.digest = digest_of_data((fingerprint.digest, layout)).hex()[:32]
        self.referred = fingerprint.referred
        self._fits_last_bake = False
        self._can_keep = functools.cache(_can_keep)

    def share_data_with(self, last: LastBake) -> list[ID]:
        """Has new copies share the data that the last bake made for all its agents, and returns that data."""
        has_own_names = len({name for _, name, _ in self._named}) == len(self._named)
        self._fits_last_bake = has_own_names and last.referred.get(self.digest) == self.referred
        examples = {
            name: obj for old in filter(self.fits, last.agents.values()) for name, obj in old.parts.items()
        }
        shared = {
            part.data: examples[name].data
            for source, name, part in self._named
            if name in examples
            and part.data
            and is_baked(part.data)
            and not source.copier.is_copied(part.data)
        }
        for *_, part in self._named:
            if part.data in shared:
                part.data = shared[part.data]
        return list(filter(None, shared.values()))

    def fits(self, old: OldAgent) -> bool:
        """Tells whether the objects below an old agent's root are as new copies would be."""
        return self._fits_last_bake and old.digests.objects == self.digest

    def kept_objects(
        self, source: AgentParts, old: OldAgent | None, left_out: Collection[int]
    ) -> dict[int, Object]:
        """Returns, by index, the old objects that serve as copies of the parts or of a double."""
        if old is None or not self.fits(old):
            return {}
        had = frozenset(index for index, name in enumerate(source.names[:-1]) if name in old.parts)
        wanted = frozenset(range(len(source.names) - 1)).difference(left_out)
        kept = had & wanted if self._can_keep(source, had, wanted) else ()
        return {index: old.parts[source.names[index]] for index in kept}

    def idle_action(self, part: int, *, is_shape_keys: bool) -> Action | None:
        """Returns what the idle plays on a part. Every clip animates the same channels."""
        idle = next(iter(self.template.clips.values()), None)
        return idle.actions.get(ActionTarget(part, is_shape_keys)) if idle else None


def _can_keep(source: AgentParts, had: frozenset[int], wanted: frozenset[int]) -> bool:
    """Tells whether the parts that stay neither refer to one that comes or goes, nor share its data."""

    def reached(indices: Iterable[int]) -> set[ID]:
        return {data for index in indices for data in source.copier.leads_to(index)}

    changed: set[ID] = {source.parts[index] for index in had ^ wanted}
    changed.update(data for data in reached(wanted - had) if not isinstance(data, Object))
    return changed.isdisjoint(reached(had & wanted))
