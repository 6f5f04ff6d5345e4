"""Moves the textures of a material that Blender has exported into the crowd's export."""

import glob
from pathlib import Path

import OpenImageIO
from pxr import Usd, UsdShade

from ..stage.document import UDIM_TOKEN, UsdDocument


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
    return {
        path.name[start : start + 4] * (start >= 0): path.read_bytes() for path in filter(_is_image, paths)
    }


def _is_image(path: Path) -> bool:
    if reader := OpenImageIO.ImageInput.open(str(path)):
        return reader.close()
    OpenImageIO.geterror()  # An error that nobody has read is printed at exit.
    return False
