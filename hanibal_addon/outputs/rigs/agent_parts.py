"""Chooses the objects that each rigged agent has, and copies them in time that is linear in the crowd."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence, Set
from typing import NamedTuple

from bpy.types import ID, Object

from ...characters.agent_template import AgentTemplate
from ...characters.needed_parts import NeededParts
from ...characters.posing.copier import Copier
from .bone_display import hide_bones
from .joined_skins import is_worth_joining, join_skins, joinable_skins
from .vertex_groups import remove_empty_groups

AgentId = tuple[int, int]  # its emitter's id and its birth number
# Takes the names of parts, and returns for each agent those of them to which the artist has tied something.
FindTies = Callable[[Set[str]], Mapping[AgentId, Collection[str]]]

UNNAMED = "~Agent"  # for what agents' data is copied from; it sorts after other names


class AgentParts:
    """The objects that one character's agents are copied from: its parts, any joined meshes, and the root.

    An agent goes without the parts that it does not need, unless the artist has tied something to them.
    """

    def __init__(
        self,
        template: AgentTemplate,
        agent_count: int,
        find_ties: FindTies,
        created: list[ID],
        temporary: list[ID],
    ) -> None:
        """Changes the template's parts."""
        self._needs, self.parts = NeededParts(template), list(template.parts)
        self.names = list(template.part_names)
        sets = joinable_skins(template.parts, self._needs.plain)
        self._is_joined = is_worth_joining(sets, agent_count)
        joins = {f"{self.names[members[0]]} joined": members for members in sets}
        usual = self._needs.needed().difference(*(sets if self._is_joined else ()))
        spare = {name for index, name in enumerate(self.names) if index not in usual}
        self._ties = find_ties(spare if self._is_joined else {*spare, *joins})
        self._members_of: dict[int, list[int]] = {}
        for name, members in joins.items():
            if self._is_joined or any(name in tied for tied in self._ties.values()):
                usual.add(len(self.parts))
                self._members_of[len(self.parts)] = members
                self.parts.append(join_skins([template.parts[each] for each in members], temporary, created))
                self.names.append(name)
        remove_empty_groups([self.parts[index] for index in sorted(usual)], agent_count, created)
        hide_bones(self.parts, created)
        self.parts.append(template.root)
        self.names.append("")
        for obj in self.parts:
            obj.rename(UNNAMED)
        self.copier = Copier(self.parts, template.shaped_parts)

    def left_out(self, agent: AgentId, not_drawn: Collection[int] = ()) -> frozenset[int]:
        """Returns the indices of the objects that an agent lacks, given the parts that it has not drawn."""
        tied = {self.names.index(name) for name in self._ties.get(agent, ())}
        kept = self._needs.needed(not_drawn, tied - self._members_of.keys())
        for joined, members in self._members_of.items():
            if joined in tied or (self._is_joined and tied.isdisjoint(members)):
                kept = kept.difference(members) | {joined}
        return frozenset(range(len(self.parts) - 1)) - kept


class AgentCopy(NamedTuple):
    """One agent to be copied."""

    name: str
    source: AgentParts
    left_out: Collection[int]
    kept: Mapping[int, Object]  # the objects that it has already, by index


def copy_agents(
    agents: Sequence[AgentCopy], set_name: Callable[[ID, str], None], created: list[ID], share: float
) -> Generator[float, None, list[list[Object | None]]]:
    """Returns each agent's named objects, with None for those left out. Its progress runs up to `share`.

    Blender keeps objects in a sorted list, and seeks a name's place from the end. That search is short for
    a copy whose name comes last, and for the agents' own names if they are given in ascending order.
    """
    copies: list[list[Object | None]] = [[] for _ in agents]
    for done, index in enumerate(sorted(range(len(agents)), key=lambda index: agents[index].name.lower())):
        name, source, left_out, kept = agents[index]
        copies[index] = source.copier.copy(created, left_out, kept)
        for part, obj in enumerate(copies[index]):
            if obj and part not in kept:
                set_name(obj, f"{name} {source.names[part]}".rstrip())
        yield share * done / len(agents)
    return copies
