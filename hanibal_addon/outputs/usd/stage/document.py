"""The USD stage that an export writes, the names of its prims, and the texture files that go beside it."""

import errno
import hashlib
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from bpy.types import Scene
from pxr import Sdf, Tf, Usd, UsdGeom

from .....sim_core.base.files import atomic_write
from ....blender.time_stretching import shot_frames, stretch_of
from ....blender.units import frames_per_second, metres_per_unit

UDIM_TOKEN = "<UDIM>"  # stands for a tile's number in the name of a texture


class UniqueNames:
    """Hands out identifiers that are valid in every version of USD, each once."""

    def __init__(self, *taken: str) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def new(self, text: str) -> str:
        """Returns an unused identifier that resembles the text, with a number added if need be."""
        letters = "".join(itertools.filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))
        name = stem = re.sub(r"^(?=\d|$)", "_", re.sub(r"[^A-Za-z0-9_]+", "_", letters))
        while name in self._uses:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._uses[name] = 1
        return name


class UsdDocument:
    """A stage in memory, with a root prim and a library of prims for others to reference.

    Lengths are in Blender's units, and time codes are the frames of its timeline. Samples are written on
    animation frames. Saving applies any Time Stretching to them.
    """

    def __init__(self, scene: Scene, path: Path) -> None:
        self.frames = shot_frames(scene)
        self._stretch = float(stretch_of(scene))
        self._path = path
        self._names: dict[Sdf.Path, UniqueNames] = defaultdict(UniqueNames)
        self._textures: dict[str, bytes] = {}
        is_text = path.suffix.lower() == ".usda"
        self.stage = stage = Usd.Stage.CreateInMemory("crowd.usda" if is_text else "crowd.usdc")
        UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
        UsdGeom.SetStageMetersPerUnit(stage, metres_per_unit(scene))
        stage.SetStartTimeCode(scene.frame_start)
        stage.SetEndTimeCode(scene.frame_end)
        stage.SetTimeCodesPerSecond(frames_per_second(scene))
        stage.SetFramesPerSecond(frames_per_second(scene))
        # Everything lies below the default prim, so that another stage can reference the file.
        self.root = stage.DefinePrim("/Crowd", "Xform")
        stage.SetDefaultPrim(self.root)
        # A class is not drawn: it holds what agents reference.
        self.library = self.define(self.root, "Library", "Scope")
        self.library.SetSpecifier(Sdf.SpecifierClass)

    def define(self, parent: Usd.Prim, name: str, type_name: str) -> Usd.Prim:
        """Returns a new child prim. Any text will do for `name`, which is kept as its display name."""
        path = parent.GetPath().AppendChild(self._names[parent.GetPath()].new(name))
        prim = self.stage.DefinePrim(path, type_name)
        prim.SetMetadata("displayName", name)
        return prim

    def add_reference(self, parent: Usd.Prim, name: str, source: Usd.Prim) -> Usd.Prim:
        """Returns a new prim that references another prim of this stage."""
        prim = self.define(parent, name, source.GetTypeName())
        prim.GetReferences().AddInternalReference(source.GetPath())
        return prim

    def copy_in(self, parent: Usd.Prim, name: str, source: Usd.Prim) -> Usd.Prim:
        """Copies a prim of another stage, with all that is below it, and returns the copy."""
        path = self.define(parent, name, source.GetTypeName()).GetPath()
        Sdf.CopySpec(source.GetStage().GetRootLayer(), source.GetPath(), self.stage.GetRootLayer(), path)
        prim = self.stage.GetPrimAtPath(path)
        prim.SetMetadata("displayName", name)
        return prim

    def add_texture(self, name: str, tiles: Mapping[str, bytes]) -> str:
        """Queues a texture file for saving, and returns its relative path.

        The path depends on the content, so that no older export's texture is overwritten. `tiles` has the
        content of each UDIM tile by its number, or of a single image by an empty text.
        """
        digest = hashlib.sha256(b"".join(tiles.values())).hexdigest()[:8]
        stem = Path(name.replace(UDIM_TOKEN, "")).stem.rstrip("._")
        tile = f".{UDIM_TOKEN}" if UDIM_TOKEN in name else ""
        path = f"textures/{UniqueNames().new(stem)}_{digest}{tile}{Path(name).suffix}"
        self._textures |= {path.replace(UDIM_TOKEN, number): content for number, content in tiles.items()}
        return f"./{path}"

    def texture_tiles(self, path: str) -> dict[str, bytes]:
        """Returns the tiles that `add_texture` was given, by the path that it returned."""
        before, _, after = path.removeprefix("./").partition(UDIM_TOKEN)
        names = (name for name in self._textures if name.startswith(before) and name.endswith(after))
        return {name.removeprefix(before).removesuffix(after): self._textures[name] for name in names}

    def save_as(self, temporary_path: str) -> None:
        """Writes the textures beside the export's final path, and the stage to a temporary file."""
        for name, content in self._textures.items():
            (self._path.parent / name).parent.mkdir(exist_ok=True)
            with atomic_write(self._path.parent / name) as stream:
                stream.write(content)
        if self._stretch != 1:
            _stretch_samples(self.stage.GetRootLayer(), self._stretch)
        try:
            # Given a suffix that it does not know, a layer keeps to its own format.
            is_saved = self.stage.GetRootLayer().Export(temporary_path)
        except Tf.ErrorException:
            is_saved = False
        if not is_saved:
            raise OSError(errno.EIO, "not all of it could be saved")


def _stretch_samples(layer: Sdf.Layer, factor: float) -> None:
    """Multiplies the time of every sample in the layer by a factor."""
    paths: list[Sdf.Path] = []
    layer.Traverse("/", paths.append)
    with Sdf.ChangeBlock():
        for path in (path for path in paths if path.IsPropertyPath()):
            samples = {time: layer.QueryTimeSample(path, time) for time in layer.ListTimeSamplesForPath(path)}
            for time in samples:
                layer.EraseTimeSample(path, time)
            for time, value in samples.items():
                layer.SetTimeSample(path, time * factor, value)
