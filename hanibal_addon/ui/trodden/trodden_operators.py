"""Switching the trodden map on and off, and the two ready effects."""

from bpy.types import Object

from ... import api
from ...api.output import trodden_in_steps
from ...blender.stubs import Context
from ...outputs.trodden.flattening import add_flattening, why_not_grass
from ...outputs.trodden.groups import stored_cell
from ...outputs.trodden.wear import add_wear, why_not_ground
from ..common.base import BaseOperator
from ..common.jobs import Job, JobSteps, why_busy


class _MapJob(Job):
    cancelled = "Cancelled; the trodden map is as it was"

    def report_done(self, result: str) -> None:
        self.report({"INFO"}, result)


def _with_state_of_map(context: Context, done: str) -> str:
    return done if stored_cell(context.scene) else f"{done}, from the next bake on"


class HANIBAL_OT_make_trodden_map(_MapJob):
    """Keep a map of where the crowd has trodden, for materials and geometry nodes. It simulates nothing"""

    bl_label = "Make Map"

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        yield from trodden_in_steps()
        return _with_state_of_map(context, "The crowd leaves a trodden map")


class HANIBAL_OT_remove_trodden_map(BaseOperator):
    """Remove the trodden map, and make no more. Whatever reads it stays, and shows untrodden ground"""

    bl_label = "Remove Map"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_busy()

    def run(self, context: Context) -> None:
        api.set_trodden(False)


def _selected(context: Context) -> list[Object]:
    return [obj for obj in context.view_layer.objects.selected if obj]


class HANIBAL_OT_show_wear(_MapJob):
    """Make the selected ground show bare earth where the crowd has trodden. Its materials gain one node"""

    bl_label = "Show Wear"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        reasons = list(map(why_not_ground, _selected(context))) or ["Select the ground"]
        return why_busy() or (reasons[0] if all(reasons) else None)

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        grounds = [obj for obj in _selected(context) if not why_not_ground(obj)]
        yield from trodden_in_steps(effect=add_wear, objects=grounds)
        return _with_state_of_map(context, "Wear shows in Material Preview and in renders")


class HANIBAL_OT_flatten_grass(_MapJob):
    """Make the selected grass lie down where the crowd has trodden. It gains one modifier"""

    bl_label = "Flatten Grass"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        reasons = list(map(why_not_grass, _selected(context))) or ["Select the grass"]
        return why_busy() or (reasons[0] if all(reasons) else None)

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        grass = [obj for obj in _selected(context) if not why_not_grass(obj)]
        yield from trodden_in_steps(effect=add_flattening, objects=grass)
        return _with_state_of_map(context, "The grass is flattened")
