"""Runs Blender's own USD exporter on a few objects, for its prims to be copied into the crowd's stage."""

import errno
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from pxr import Tf, Usd

from ...instances.shader_inputs import nodes_of
from ...instances.shape_collector import bytes_of
from .document import TILE

_BYTES_OF_A_PIXEL = 16


@contextmanager
def scratch_scene(objects: Sequence[Any]) -> Iterator[Any]:
    """Makes a scene of these objects the context's, for operators to work on."""
    scene = bpy.data.scenes.new(".Hanibal export")
    try:
        scene.frame_current = 0
        for obj in objects:
            scene.collection.objects.link(obj)
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield scene
    finally:
        bpy.data.scenes.remove(scene)


@contextmanager
def exported(objects: Sequence[Any], *, with_materials: bool) -> Iterator[Any]:
    """Yields the stage that Blender writes of these objects. It and its textures are deleted afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # It is text, because on Windows USD cannot read its binary form from a path with accents.
        path = str(Path(folder) / "part.usda")
        try:
            _check_room(Path(path), _bytes_for(objects, with_materials))
            with scratch_scene(objects):
                bpy.ops.wm.usd_export(
                    filepath=path,
                    export_materials=with_materials,
                    export_normals=False,
                    export_shapekeys=False,
                    export_custom_properties=False,
                    convert_world_material=False,
                    allow_unicode=False,
                )
            stage = Usd.Stage.Open(path)
        except (OSError, RuntimeError, Tf.ErrorException):
            raise OSError(
                errno.EIO, f"the temporary folder {Path(folder).parent} is full or cannot be written"
            ) from None
        yield stage


def _check_room(path: Path, size: int) -> None:
    """Raises OSError unless a file of this size fits. Blender aborts if its exporter runs out of room."""
    if shutil.disk_usage(path.parent).free < size:
        raise OSError(errno.ENOSPC, "no room")
    with path.open("wb") as stream:
        stream.truncate(size)
    path.unlink()


def _bytes_for(objects: Sequence[Any], with_materials: bool) -> int:
    """Returns a generous estimate of what the exporter writes."""
    slots = (slot for obj in objects for slot in obj.material_slots if with_materials)
    images = {getattr(node, "image", None) for slot in slots for node in nodes_of(slot.material)}
    return sum(8 * bytes_of(obj.data) for obj in objects) + sum(map(_bytes_of_image, filter(None, images)))


def _bytes_of_image(image: Any) -> int:
    if image.source == "GENERATED" or image.is_dirty:
        return _BYTES_OF_A_PIXEL * image.size[0] * image.size[1]
    if image.packed_files:
        return sum(each.packed_file.size for each in image.packed_files)
    name = bpy.path.abspath(image.filepath, library=image.library)
    paths = (Path(name.replace(TILE, str(tile.number))) for tile in image.tiles)
    return sum(path.stat().st_size for path in paths if path.is_file())
