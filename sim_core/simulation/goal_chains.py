"""Lists the targets and places to which an emitter's agents are sent, without simulating."""

from ..base.columns import NONE
from ..brains.common.tasks import selected_emitters
from ..emitters.agent_source import AgentSource
from ..world.world import World


def goals_of(world: World, source: AgentSource) -> list[int]:
    """Returns the entity numbers of an emitter's goals, its directions' goals, and all that follow them."""
    found: dict[int, None] = {}
    for direction in world.scene.directions:
        selection = direction.selection
        # Of a part of its agents, it cannot be said beforehand where they will be.
        is_for_all = not (selection.agents or selection.zone or selection.where)
        if is_for_all and source.index in selected_emitters(world.scene, selection):
            found |= dict.fromkeys(world.entity_index.entities[goal] for goal in direction.goals)
    choices = [source.goal_choice]
    for choice in choices:
        for goal in world.goal_choices.targets[choice].tolist() if choice != NONE else ():
            if goal not in found:
                found[goal] = None
                choices.append(world.goal_choices.following(goal))
    return list(found)
