"""Builds the built-in clip library's file from builders/library/, and its contact sheet for the manual."""

from pathlib import Path

import bpy  # noqa: F401  # It provides mathutils.

from builders.library.clips import all_clips
from builders.library.contact_sheet import draw_contact_sheet
from builders.library.export import library_of
from hanibal.sim_core.animation.retargeting.library import write_library

CONTACT_SHEET = Path(__file__).resolve().parents[1] / "docs" / "images" / "clip-library.jpg"

if __name__ == "__main__":
    library = library_of(all_clips())
    write_library(library)
    draw_contact_sheet(library, CONTACT_SHEET)
