"""A whole USD export. The old file is replaced only when the new one is complete."""

import importlib
from collections.abc import Generator
from pathlib import Path

import bpy
from bpy.types import Scene

from ....sim_core.base.errors import HanibalError
from ....sim_core.base.files import atomic_write
from ...blender.progress import Progress
from ..baked_agents import agents_in, has_bake, instances_in

SUFFIXES = (".usdc", ".usda", ".usd")


def require_usd(path: Path) -> None:
    """Makes `pxr` importable. Raises HanibalError if that fails, or if the path has no USD suffix."""
    # Before 4.4 there is no such function, and the bundled modules are always on the path.
    getattr(bpy.utils, "expose_bundled_modules", lambda: None)()
    if not bpy.app.build_options.usd:
        raise HanibalError(
            "This Blender was built without USD. Use one from blender.org, or export glTF or CSV."
        )
    for module in ("pxr.UsdSkel", "OpenImageIO"):
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise HanibalError(
                f'This Blender has USD, but its Python cannot import "{module.partition(".")[0]}" ({error}). '
                "Use Blender from blender.org or bpy 4.5 or later, or export glTF or CSV."
            ) from None
    if path.suffix.lower() not in SUFFIXES:
        raise HanibalError(f"Cannot write {path} as USD. End its name in .usdc, .usda or .usd.")


def usd_steps(scene: Scene, path: Path) -> Generator[Progress, None, None]:
    """Exports the scene's bake as USD, yielding its progress. Closing the generator cancels the export."""
    require_usd(path)
    from .materials.preview_surface import UsdMaterials
    from .point_instancers import write_instances
    from .rigged_agents import write_agents
    from .stage.document import UsdDocument

    if not has_bake(scene):
        raise HanibalError("There is no bake to export. Bake first.")
    # Opened first, so that a bad path fails before the wait.
    with atomic_write(path) as stream:
        stream.close()
        document = UsdDocument(scene, path)
        materials = UsdMaterials(document)
        yield from write_agents(materials, scene, agents_in(scene))
        if instances := instances_in(scene):
            yield from write_instances(materials, scene, instances)
        yield Progress("Saving", 1)
        document.save_as(stream.name)
