"""Takes the textures of a material that Blender has exported into the crowd's export, if they are images."""

import glob
from pathlib import Path
from typing import Any

import OpenImageIO
from pxr import UsdShade

from ..stage.document import TILE, Document


def adopt_textures(document: Document, material: Any, folder: Path) -> None:
    """Points a material prim's textures from `folder` to the export's own. Others are disconnected."""
    shaders = [UsdShade.Shader(prim) for prim in material.GetChildren()]
    lost = set()
    for shader in (shader for shader in shaders if shader.GetShaderId() == "UsdUVTexture"):
        asset = shader.GetInput("file").Get()
        name = Path(asset.path if asset else "").name
        if tiles := _images_named(name, folder):
            shader.GetInput("file").Set(document.add_texture(name, tiles))
        else:
            lost.add(shader.GetPath())
    for socket in (socket for shader in shaders for socket in shader.GetInputs()):
        if lost & {path.GetPrimPath() for path in socket.GetAttr().GetConnections()}:
            socket.ClearSources()
    for path in lost:
        material.GetStage().RemovePrim(path)


def _images_named(name: str, folder: Path) -> dict[str, bytes]:
    """Returns the content of each UDIM tile by its number, or that of a single image by an empty text."""
    start = name.find(TILE)
    paths = sorted(folder.glob(glob.escape(name).replace(TILE, "[0-9]" * 4))) if name else []
    return {
        path.name[start : start + 4] * (start >= 0): path.read_bytes() for path in filter(_is_image, paths)
    }


def _is_image(path: Path) -> bool:
    if reader := OpenImageIO.ImageInput.open(str(path)):
        return reader.close()
    OpenImageIO.geterror()  # An error that nobody has read is printed at exit.
    return False
