"""The set for the street sample: a pavement between a road and a row of shops."""

import tomllib
from pathlib import Path

import bpy

from .buildings import add_buildings
from .ground import add_ground
from .palette import street_materials
from .props import build_props
from .shot import set_up_shot

SCENE_FILE = Path(__file__).parents[2] / "scenes" / "street.toml"


def build_street_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the props, by the obstacle that each stands for."""
    obstacles = {each["name"]: each for each in tomllib.loads(SCENE_FILE.read_text("utf-8"))["obstacle"]}
    (west, kerb_y), (east, _) = obstacles["Kerb"]["wall"]
    frontage_y = obstacles["Shop fronts"]["wall"][0][1]

    materials = street_materials()
    add_ground(collection, materials, (west, east), (kerb_y, frontage_y))
    add_buildings(collection, materials, (west, east), frontage_y)
    set_up_shot(collection)
    return build_props(collection, materials, [each for each in obstacles.values() if "radius" in each])
