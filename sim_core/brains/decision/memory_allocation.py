"""Works out which fields of `Agents.mind` each brain of a family gets."""

from ...base.columns import NONE
from ...scene.brain import Brain
from ...scene.sub_brains import Brains, family_of
from ..common.memory_layout import NEXT_LOOP, Layout
from ..fuzzy import behaviour_selection
from ..goal_rules import goal_queue


def has_mind(brain: Brain) -> bool:
    return bool(brain.triggers or brain.expert or brain.evolution or brain.agenda or brain.selector)


def layouts_of(brains: Brains, root: str, *, is_explained: bool) -> dict[str, Layout]:
    layouts, start = {}, 0
    for brain in filter(has_mind, family_of(brains, root)):
        chooser = end = start + NEXT_LOOP + 1
        behaviours = len(brain.selector.behaviours) if brain.selector else 0
        end += goal_queue.width_of(brain.agenda.queue) if brain.agenda else 0
        end += (
            behaviour_selection.places_of(0, behaviours, brain.selector.stack).stop if brain.selector else 0
        )
        explaining = [NONE] * 3
        if is_explained:
            inputs, rules = (len(brain.expert.inputs), len(brain.expert.rules)) if brain.expert else (0, 0)
            explaining = [end, end + inputs, end + inputs + rules]
            end += inputs + rules + behaviours * behaviour_selection.FACTORS
        layouts[brain.name] = Layout._make([start, chooser, *explaining, end])
        start = end
    return layouts


def width_of(brains: Brains, root: str, *, is_explained: bool) -> int:
    return max(
        (each.stop for each in layouts_of(brains, root, is_explained=is_explained).values()), default=0
    )
