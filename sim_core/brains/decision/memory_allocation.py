"""Works out which fields of the agents' brain memory each brain of a family gets."""

from ...base.columns import NONE
from ...scene.sub_brains import Brains, brain_hierarchy
from ..common.memory_layout import NEXT_LOOP, MemoryLayout
from ..fuzzy import behaviour_selection
from ..goal_rules import goal_queue


def memory_layouts(brains: Brains, root: str, *, is_explained: bool) -> dict[str, MemoryLayout]:
    """Returns the memory layout of each brain under `root` that has a decider."""
    layouts, start = {}, 0
    for brain in brain_hierarchy(brains, root):
        if not (brain.triggers or brain.expert or brain.evolution or brain.agenda or brain.selector):
            continue
        chooser = end = start + NEXT_LOOP + 1
        behaviours = len(brain.selector.behaviours) if brain.selector else 0
        end += goal_queue.queue_width(brain.agenda.queue) if brain.agenda else 0
        if brain.selector:
            end += behaviour_selection.selection_fields(0, behaviours, brain.selector.stack).stop
        debug_fields = [NONE] * 3
        if is_explained:
            inputs, rules = (len(brain.expert.inputs), len(brain.expert.rules)) if brain.expert else (0, 0)
            debug_fields = [end, end + inputs, end + inputs + rules]
            end += inputs + rules + behaviours * behaviour_selection.FACTORS
        layouts[brain.name] = MemoryLayout._make([start, chooser, *debug_fields, end])
        start = end
    return layouts


def memory_width(brains: Brains, root: str, *, is_explained: bool) -> int:
    """Returns how many fields of brain memory an agent with this root brain needs."""
    layouts = memory_layouts(brains, root, is_explained=is_explained)
    return max((layout.stop for layout in layouts.values()), default=0)
