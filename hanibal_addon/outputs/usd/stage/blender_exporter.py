"""Runs Blender's own USD exporter on a few objects, for its prims to be copied into the crowd's stage."""

import errno
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
from bpy.types import Image, Object, Scene
from pxr import Tf, Usd

from ....blender.stubs import not_none
from ...instances.geometry_data import bytes_of
from ...shader_nodes import nodes_of
from .document import UDIM_TOKEN

_BYTES_PER_PIXEL = 16


@contextmanager
def operator_scene(objects: Sequence[Object]) -> Iterator[Scene]:
    """Puts these objects in a temporary scene and makes that the context's, for operators to work on."""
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
def export_with_blender(objects: Sequence[Object], *, with_materials: bool) -> Iterator[Usd.Stage]:
    """Yields the stage that Blender writes of these objects. It and its textures are deleted afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # It is text, because on Windows USD cannot read its binary form from a path with accents.
        path = str(Path(folder) / "part.usda")
        try:
            _require_disk_space(Path(path), _export_size(objects, with_materials))
            with operator_scene(objects):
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


def _require_disk_space(path: Path, size: int) -> None:
    """Raises OSError unless a file of this size fits. Blender aborts if its exporter runs out of room."""
    if shutil.disk_usage(path.parent).free < size:
        raise OSError(errno.ENOSPC, "no room")
    with path.open("wb") as stream:
        stream.truncate(size)
    path.unlink()


def _export_size(objects: Sequence[Object], with_materials: bool) -> int:
    """Returns a generous estimate of the bytes that the exporter writes for these objects."""
    slots = (slot for obj in objects for slot in obj.material_slots if with_materials)
    images = {getattr(node, "image", None) for slot in slots for node in nodes_of(slot.material)}
    return sum(8 * bytes_of(obj.data) for obj in objects) + sum(map(_image_file_size, filter(None, images)))


def _image_file_size(image: Image) -> int:
    if image.source == "GENERATED" or image.is_dirty:
        return _BYTES_PER_PIXEL * image.size[0] * image.size[1]
    if image.packed_files:
        return sum(not_none(packed.packed_file).size for packed in image.packed_files)
    name = bpy.path.abspath(image.filepath, library=image.library)
    paths = (Path(name.replace(UDIM_TOKEN, str(tile.number))) for tile in image.tiles)
    return sum(path.stat().st_size for path in paths if path.is_file())
