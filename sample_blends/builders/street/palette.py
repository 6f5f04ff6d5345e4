"""The street's materials."""

import bpy

from ..materials import plain_material, slab_material

Materials = dict[str, bpy.types.Material]

PAINTS = {
    "brick": "B5654A",
    "ochre": "E0B468",
    "sage": "A3B59A",
    "rose": "DDA590",
    "sky": "9DB8C9",
    "cream": "EFE5D0",
    "stone": "C9C0B0",
    "green": "2B5D4B",
    "navy": "2A4266",
    "red": "B23E35",
    "plum": "6A3448",
    "teal": "2E8286",
    "yellow": "F0BE45",
    "orange": "E5813A",
    "pink": "E8718D",
    "leaf": "5C8F45",
    "wood": "8F623C",
    "crust": "CF9550",
    "iron": "27322F",
    "slate": "4C525E",
    "asphalt": "63666D",
}


def street_materials() -> Materials:
    return {key: plain_material(f"Street {key}", color) for key, color in PAINTS.items()} | {
        "glass": plain_material("Street glass", "496A85", roughness=0.15),
        "interior": plain_material("Street interior", "C49A68", glow=0.45),
        "lantern": plain_material("Street lantern", "E3D9BC", roughness=0.3),
        "paving": slab_material("Street paving", ("D0C6B5", "BFB6A7", "9C9489"), (0.9, 0.6)),
    }
