"""Runs Blender's own USD exporter on a few objects, and takes over the prims and textures that it writes."""

import errno
import glob
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
import OpenImageIO
from bpy.types import Image, Object, Scene
from pxr import Tf, Usd, UsdShade

from ....blender.stubs import not_none
from ...instances.geometry_data import bytes_of
from ...shader_nodes import nodes_of
from .document import UDIM_TOKEN, UsdDocument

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
            reason = f"the temporary folder {Path(folder).parent} is full or cannot be written"
            raise OSError(errno.EIO, reason) from None
        yield stage


def adopt_textures(document: UsdDocument, material: Usd.Prim, folder: Path) -> None:
    """Points a material prim's textures from `folder` to the export's copies, and removes unreadable ones."""
    shaders = [UsdShade.Shader(prim) for prim in material.GetChildren()]
    unreadable = set()
    for shader in (shader for shader in shaders if shader.GetShaderId() == "UsdUVTexture"):
        asset = shader.GetInput("file").Get()
        name = Path(asset.path if asset else "").name
        if tiles := _read_tiles(name, folder):
            shader.GetInput("file").Set(document.add_texture(name, tiles))
        else:
            unreadable.add(shader.GetPath())
    for socket in (socket for shader in shaders for socket in shader.GetInputs()):
        if unreadable & {path.GetPrimPath() for path in socket.GetAttr().GetConnections()}:
            socket.ClearSources()
    for path in unreadable:
        material.GetStage().RemovePrim(path)


def _read_tiles(name: str, folder: Path) -> dict[str, bytes]:
    """Returns the content of each UDIM tile by its number, or that of a single image by an empty text."""
    start = name.find(UDIM_TOKEN)
    paths = sorted(folder.glob(glob.escape(name).replace(UDIM_TOKEN, "[0-9]" * 4))) if name else []
    number = slice(start, start + 4) if start >= 0 else slice(0)
    return {path.name[number]: path.read_bytes() for path in filter(_is_readable_image_file, paths)}


def _is_readable_image_file(path: Path) -> bool:
    if reader := OpenImageIO.ImageInput.open(str(path)):
        return reader.close()
    OpenImageIO.geterror()  # An error that nobody has read is printed at exit.
    return False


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
