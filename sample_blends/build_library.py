"""Builds the built-in clip library's file from builders/library/, and its contact sheet for the manual."""

import bpy  # noqa: F401  # It provides mathutils.

from builders.library.clips import all_clips
from builders.library.export import library_of
from hanibal.sim_core.animation.retargeting.library import write_library

if __name__ == "__main__":
    write_library(library_of(all_clips()))
