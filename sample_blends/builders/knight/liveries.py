"""The knights' colours."""

from typing import NamedTuple

import bpy

from ..human.wardrobe import wardrobe
from ..materials import palette_material, plain_material, shader_of


class Livery(NamedTuple):
    surcoats: tuple[str, ...]  # the first is also the field of its shields and banners
    device: str
    has_brim: bool


LIVERIES = {
    "Red": Livery(("B81E22", "A3181F", "C7352B", "8C1A1F", "B02A20"), "F0C23C", has_brim=False),
    "Blue": Livery(("1F4FB0", "1A4096", "2F68C4", "1B3578", "2858A8"), "F1EEE6", has_brim=True),
    "Green": Livery(("14713F",), "F1EEE6", has_brim=False),
    "Black": Livery(("26242A",), "F0C23C", has_brim=True),
}


def livery_materials(army: str) -> dict[str, bpy.types.Material]:
    """Return a knight's materials, under the keys that his faces use."""
    livery, leather = LIVERIES[army], plain_material("Leather", "4A3323")
    return wardrobe("man") | {
        "top": palette_material(f"{army} surcoat", livery.surcoats),
        "field": plain_material(f"{army} field", livery.surcoats[0]),
        "device": plain_material(f"{army} device", livery.device),
        "trousers": _metal("Mail", "74777D", 0.6),
        "mail": _metal("Mail", "74777D", 0.6),
        "steel": _metal("Steel", "B4B7BC", 0.38),
        "blade": _metal("Blade", "E6E8EC", 0.35),
        "gold": _metal("Gold", "F0BE45", 0.35),
        "shoes": leather,
        "soles": leather,
    }


def _metal(name: str, color: str, roughness: float) -> bpy.types.Material:
    material = plain_material(name, color, roughness)
    material.metallic = shader_of(material).inputs["Metallic"].default_value = 0.7
    return material
