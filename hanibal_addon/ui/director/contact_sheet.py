"""The last takes side by side, each with a button to pick it."""

import math
from typing import Any

import bpy.utils.previews
import numpy as np

from ....sim_core.search.take import Take
from ...blender.props import IntProperty
from ...blender.widgets import draw_paragraph
from ...tools.director import run_of
from ..common.base import BrainAction, Outcome
from .director_operators import why_no_takes
from .outcome_widgets import icon_of, value_text
from .thumbnails import PIXELS, thumbnail, view_of

_CELL, _LINE, _UNIT = 230, 16, 20  # pixels: a take's width, a label's height, and Blender's own unit
_MOST_COLUMNS, _MOST_LINES = 6, 10

_previews: list[Any] = []


def forget_previews() -> None:
    while _previews:
        bpy.utils.previews.remove(_previews.pop())


class HANIBAL_OT_contact_sheet(BrainAction):
    """Compare the last takes from above, and pick one"""

    bl_idname = "hanibal.contact_sheet"
    bl_label = "Contact Sheet"
    bl_options: Any = {"INTERNAL"}

    page = IntProperty(
        name="Page", description="Which takes are shown", default=1, min=1, options={"SKIP_SAVE"}
    )

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return why_no_takes(context.scene)

    def act(self, context: Any) -> None:
        pass

    def invoke(self: Any, context: Any, event: Any) -> Outcome:
        forget_previews()
        _previews.append(bpy.utils.previews.new())
        self._run = run_of(context.scene, "takes")
        self._run.applied = None  # It may have been undone since.
        takes, scale = self._run.takes, context.preferences.system.ui_scale
        self._view, lines = view_of(takes), max(len(_lines_of(take)) for take in takes)
        self._columns = max(
            min(int(context.window.width / scale - 60) // _CELL, _MOST_COLUMNS, len(takes)), 1
        )
        self._rows = max(int(context.window.height / scale - 100) // (PIXELS + 45 + lines * _LINE), 1)
        return context.window_manager.invoke_popup(self, width=self._columns * _CELL)

    def draw(self: Any, context: Any) -> None:
        takes, per_page = self._run.takes, self._columns * self._rows
        pages, title = math.ceil(len(takes) / per_page), self.layout.row()
        title.label(
            text=f"Takes from above, {self._view.side:,.0f} m across. A cross marks where one left the shot."
        )
        if pages > 1:
            turning = title.row()
            turning.alignment = "RIGHT"
            turning.prop(self, "page")
            turning.label(text=f"of {pages}")
        first = (min(self.page, pages) - 1) * per_page
        grid = self.layout.grid_flow(row_major=True, columns=self._columns, even_columns=True)
        for number, take in enumerate(takes[first : first + per_page], start=first + 1):
            cell = grid.box().column(align=True)
            cell.template_icon(self._icon_of(number, take), scale=PIXELS / _UNIT)
            text = f"Pick Take {number}, Seed {take.seed}"
            cell.operator("hanibal.pick_take", text=text, depress=take is self._run.applied).number = number
            cell.separator(factor=0.5)
            labels = cell.column(align=True)
            labels.scale_y = _LINE / _UNIT
            for line, icon in _lines_of(take):
                labels.label(text=line, icon=icon, translate=False)
            if take.error:
                draw_paragraph(cell, context, f"Failed: {take.error}"[:140], "ERROR", _CELL - 50)

    def _icon_of(self: Any, number: int, take: Take) -> int:
        previews, name = _previews[0], str(number)
        if name not in previews:
            preview = previews.new(name)
            preview.image_size = PIXELS, PIXELS
            preview.image_pixels_float = (
                thumbnail(self._run.scene, take, self._view).astype(np.float32).ravel()
            )
        return previews[name].icon_id


def _lines_of(take: Take) -> list[tuple[str, str]]:
    lines = [(f"{each.name}: {value_text(each)}", icon_of(each)) for each in take.outcomes]
    lines += [(f"{name} = {value:.8g}", "BLANK1") for name, value in take.values.items()]
    more = [(f"And {len(lines) - _MOST_LINES} more", "BLANK1")] if len(lines) > _MOST_LINES else []
    return lines[:_MOST_LINES] + more


CLASSES = (HANIBAL_OT_contact_sheet,)
