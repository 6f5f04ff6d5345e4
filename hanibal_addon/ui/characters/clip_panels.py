"""Clip Library, and the preferences that name the clip folder."""

import bpy
from bpy.types import UILayout

from ...blender import props
from ...blender.stubs import Context
from ...blender.widgets import dimmed, draw_paragraph, draw_warning
from ...characters.clip_folder.catalogue import catalogue, printable
from ...properties.preferences import ADDON, clip_folder, preferences
from ..common.areas import all_areas
from ..common.base import RowList, polled_object
from ..common.jobs import status
from .browsing import HanibalFoundClip, browsing, chosen_clip
from .character_operators import CreaturePanel, active_character
from .clip_operators import is_playing

_MOST_SKIPPED = 30
_PREFERENCES_PIXELS = 420


def _read_new_folder(settings: "HANIBAL_AP_preferences", context: Context) -> None:
    """Starts to read a folder that was just chosen, once its file browser has closed."""
    if settings.clip_folder.startswith("//") and bpy.data.filepath:
        settings.clip_folder = str(clip_folder())  # Preferences outlast the open file.
        return
    chosen_in = context.window

    def start() -> None:
        windows = [window for window, _ in all_areas()]
        with bpy.context.temp_override(window=chosen_in if chosen_in in windows else windows[0]):
            if (read := getattr(bpy.ops, "hanibal").read_clip_folder).poll():  # noqa: B009
                read("INVOKE_DEFAULT")

    if not bpy.app.background:
        bpy.app.timers.register(start, first_interval=0.1)


class HANIBAL_AP_preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    clip_folder = props.StringProperty(
        "Clip Folder",
        "A folder of FBX, BVH, glTF and .blend files, whose clips any character can be given",
        subtype="DIR_PATH",
        update=_read_new_folder,
    )

    def draw(self, context: Context) -> None:
        _draw_folder(self.layout, context, "Clip Folder", _PREFERENCES_PIXELS)


class HANIBAL_UL_found_clips(RowList):
    def draw_row(self, layout: UILayout, item: HanibalFoundClip) -> None:
        row = layout.split(factor=0.65) if item.origin else layout
        row.label(text=item.name, icon="FILE" if item.origin else "ASSET_MANAGER", translate=False)
        if item.origin:
            dimmed(row.row()).label(text=item.origin, translate=False)

    def draw_filter(self, context: bpy.types.Context, layout: UILayout) -> None:
        """The panel has a search field of its own."""


class HANIBAL_PT_clip_library(CreaturePanel):
    bl_label = "Clip Library"

    def draw(self, context: Context) -> None:
        layout, state, clip = self.layout, browsing(context), chosen_clip(context, polled_object(context))
        listing = layout.column()
        listing.prop(
            state, "search", text="", icon="VIEWZOOM", placeholder=f"Search {len(state.clips):,} clips"
        )
        listing.template_list("HANIBAL_UL_found_clips", "", state, "clips", state, "active_clip", rows=7)
        if clip:
            about = f"{clip.seconds:.1f} s, from {printable(clip.file) or 'the built-in library'}"
        elif active_character(context).body_kind == "quadruped" and not state.search:
            about = "Put a quadruped's clips in the folder"
        else:
            about = "No clip matches"
        dimmed(listing.row()).label(text=about, translate=False)
        buttons = layout.row(align=True)
        play = buttons.row(align=True)
        play.enabled = not is_playing()  # Any click stops it, and this one must not start it again.
        play.operator(
            "hanibal.preview_clip",
            text="Esc to Stop" if is_playing() else "Preview",
            icon="PAUSE" if is_playing() else "PLAY",
            depress=is_playing(),
        )
        buttons.operator("hanibal.add_clip", icon="ADD")
        layout.separator()
        _draw_folder(layout, context, "")


def _draw_folder(layout: UILayout, context: Context, label: str, pixels: float | None = None) -> None:
    """Draws the clip folder's field, and then a scan's progress or the files that the last one skipped."""
    if not isinstance(settings := preferences(), HANIBAL_AP_preferences):
        return
    row, known = layout.row(align=True), catalogue()
    row.prop(settings, "clip_folder", text=label, placeholder="Clip folder")
    row.operator("hanibal.read_clip_folder", text="", icon="FILE_REFRESH")
    windows = context.window_manager.windows
    if status.progress and any("HANIBAL_OT_read_clip_folder" in each.modal_operators for each in windows):
        layout.progress(factor=status.progress.done, text=status.progress.label)
        layout.label(text="Press Esc to stop", icon="CANCEL")
    elif known.problem:
        draw_warning(layout, context, known.problem, pixels=pixels)
    elif clip_folder() and not known.clips:
        text = "No clips were found in it." if known.is_read else "It has not been read."
        draw_paragraph(layout, context, text, "INFO", pixels)
    if known.faults:
        header, body = layout.panel("hanibal skipped files", default_closed=True)
        header.label(text=f"Skipped Files ({len(known.faults):,})", icon="ERROR")
        if body:
            for file, fault in sorted(known.faults.items())[:_MOST_SKIPPED]:
                body.label(text=printable(file), icon="FILE", translate=False)
                draw_paragraph(dimmed(body.column()), context, printable(fault), "BLANK1", pixels)
            body.operator("hanibal.read_clip_folder", text="Try These Again").retries = True
