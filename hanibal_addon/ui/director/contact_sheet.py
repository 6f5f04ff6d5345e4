"""The last takes side by side, each with a button to pick it."""

import math
from typing import Any, cast

import bpy.utils.previews
import numpy as np
from bpy.types import Event

from ....sim_core.search.take import Take
from ...blender.props import IntProperty
from ...blender.stubs import Context, Icon, not_none
from ...blender.widgets import draw_paragraph
from ...tools.director import run_of
from ..common.base import ButtonOperator, OperatorResult
from .director_operators import why_no_takes
from .outcome_widgets import icon_of, value_text
from .thumbnails import PIXELS, thumbnail, view_of_takes

_CELL, _LINE, _UNIT = 230, 16, 20  # pixels: a take's width, a label's height, and Blender's own unit
_MOST_COLUMNS, _MOST_LINES = 6, 10

_previews: list[bpy.utils.previews.ImagePreviewCollection] = []


def forget_previews() -> None:
    """Frees the thumbnails of the takes."""
    while _previews:
        bpy.utils.previews.remove(_previews.pop())


class HANIBAL_OT_contact_sheet(ButtonOperator):
    """Compare the last takes from above, and pick one"""

    bl_label = "Contact Sheet"
    bl_options = {"INTERNAL"}

    page = IntProperty("Page", "Which takes are shown", default=1, min=1, options={"SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_no_takes(context.scene)

    def run(self, context: Context) -> None:
        pass

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        forget_previews()
        _previews.append(bpy.utils.previews.new())
        self._run = not_none(run_of(context.scene, "takes"))
        self._run.applied = None  # It may have been undone since.
        takes, scale = self._run.takes, context.preferences.system.ui_scale
        self._view, lines = view_of_takes(takes), max(len(_captions_of(take)) for take in takes)
        window = not_none(context.window)
        self._columns = max(min(int(window.width / scale - 60) // _CELL, _MOST_COLUMNS, len(takes)), 1)
        self._rows = max(int(window.height / scale - 100) // (PIXELS + 45 + lines * _LINE), 1)
        return context.window_manager.invoke_popup(cast(Any, self), width=self._columns * _CELL)

    def draw(self, context: Context) -> None:
        layout, takes, per_page = self.layout, self._run.takes, self._columns * self._rows
        pages, title = math.ceil(len(takes) / per_page), layout.row()
        width = f"{self._view.side:,.0f} m"
        title.label(text=f"Takes from above, {width} across. A cross marks where one left the shot.")
        if pages > 1:
            pager = title.row()
            pager.alignment = "RIGHT"
            pager.prop(self, "page")
            pager.label(text=f"of {pages}")
        first = (min(self.page, pages) - 1) * per_page
        grid = layout.grid_flow(row_major=True, columns=self._columns, even_columns=True)
        for number, take in enumerate(takes[first : first + per_page], start=first + 1):
            cell = grid.box().column(align=True)
            cell.template_icon(self._thumbnail_icon_id(number, take), scale=PIXELS / _UNIT)
            text = f"Pick Take {number}, Seed {take.seed}"
            cell.operator("hanibal.pick_take", text=text, depress=take is self._run.applied).number = number
            cell.separator(factor=0.5)
            labels = cell.column(align=True)
            labels.scale_y = _LINE / _UNIT
            for line, icon in _captions_of(take):
                labels.label(text=line, icon=icon, translate=False)
            if take.error:
                draw_paragraph(cell, context, f"Failed: {take.error}"[:140], "ERROR", _CELL - 50)

    def _thumbnail_icon_id(self, number: int, take: Take) -> int:
        previews, name = _previews[0], str(number)
        if name not in previews:
            preview = previews.new(name)
            preview.image_size = PIXELS, PIXELS
            pixels = thumbnail(self._run.scene, take, self._view)
            preview.image_pixels_float = cast(Any, pixels.astype(np.float32).ravel())
        return previews[name].icon_id


def _captions_of(take: Take) -> list[tuple[str, Icon]]:
    """Returns the text and the icon of each line under a take: its outcomes, then its varied values."""
    lines = [(f"{result.name}: {value_text(result)}", icon_of(result)) for result in take.outcomes]
    lines += [(f"{name} = {value:.8g}", "BLANK1") for name, value in take.values.items()]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [(f"And {len(lines) - _MOST_LINES} more", "BLANK1")]
    return lines
