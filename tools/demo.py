"""Installs the extension into a scratch profile, bakes the street with it, and renders a short video."""

import importlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import package
from tqdm import tqdm

OUTPUT = package.CHECKOUT / "build" / "demo"
VIDEO_FRAMES = 72
EXTENSION = "bl_ext.user_default.hanibal"


def main(profile: Path) -> None:
    archive = package.build(package.this_platform(), profile)
    # Blender reads this as it is imported.
    os.environ["BLENDER_USER_RESOURCES"] = str(profile)
    bpy: Any = importlib.import_module("bpy")
    bpy.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=True
    )
    if EXTENSION not in bpy.context.preferences.addons:
        sys.exit(f"Blender refused to install {archive.name}. Its reason is above.")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(package.CHECKOUT / "sample_blends" / "street.blend"))
        print("Baking. The kernels are compiled first, which takes about a minute.")
        bpy.ops.hanibal.bake()
        OUTPUT.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "street_baked.blend"), compress=True)
        importlib.import_module(f"{EXTENSION}.hanibal_addon.blender.versions").render_to_video(
            bpy.context.scene.render
        )
    finally:
        # The video shows that the bake plays without the add-on.
        bpy.ops.preferences.addon_disable(module=EXTENSION)
    render(bpy, OUTPUT / "street.mp4")
    print(f"Wrote {OUTPUT / 'street_baked.blend'} and {OUTPUT / 'street.mp4'}")


def render(bpy: Any, video: Path) -> None:
    scene = bpy.context.scene
    scene.frame_end = scene.frame_start + VIDEO_FRAMES - 1
    scene.render.resolution_percentage, scene.cycles.samples = 50, 3
    scene.render.ffmpeg.format, scene.render.ffmpeg.codec = "MPEG4", "H264"
    scene.render.filepath = str(video)
    with tqdm(total=VIDEO_FRAMES, desc="Rendering", unit="frame") as bar, open(os.devnull, "w") as nowhere:
        bpy.app.handlers.render_write.append(lambda *_: bar.update())
        # Cycles prints a line for every step of every frame.
        terminal = os.dup(1)
        os.dup2(nowhere.fileno(), 1)
        try:
            bpy.ops.render.render(animation=True)
        finally:
            os.dup2(terminal, 1)
            bpy.app.handlers.render_write.clear()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
