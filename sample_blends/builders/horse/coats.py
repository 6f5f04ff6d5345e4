"""The coats that each copy of the horse draws from. Its colours go together: a bay has black legs."""

from typing import NamedTuple

import bpy

from ..materials import palette_material, plain_material

WHITE = "EFE9DD"


class Coat(NamedTuple):
    body: str
    legs: str
    hair: str
    has_blaze: bool = False
    has_socks: bool = False


COATS = (
    Coat("8A4A28", "241B18", "1C1614", has_blaze=True, has_socks=True),
    Coat("75391F", "241B18", "1C1614"),
    Coat("9A572C", "2A1F1A", "1C1614"),
    Coat("4A2C20", "1F1816", "171312", has_blaze=True),
    Coat("A85A2B", "93491F", "6B3119", has_blaze=True, has_socks=True),
    Coat("B4672F", "A05A2A", "E3C896", has_blaze=True),
    Coat("8C4424", "7A3A1F", "4F2515", has_socks=True),
    Coat("C9A167", "3A2C22", "2A201A"),
    Coat("D6A55C", "C89650", "F3E8CF", has_blaze=True, has_socks=True),
    Coat("2B2625", "1D1A1A", "141212", has_blaze=True, has_socks=True),
    Coat("E4E0D8", "B9B5B0", "CFC9BE"),
    Coat("9B9895", "4A4848", "393737"),
)


def coats() -> dict[str, bpy.types.Material]:
    """Return the horse's materials, under the keys that its faces use."""
    palettes = {
        "body": [coat.body for coat in COATS],
        "legs": [coat.legs for coat in COATS],
        "hair": [coat.hair for coat in COATS],
        "blaze": [WHITE if coat.has_blaze else coat.body for coat in COATS],
        "socks": [WHITE if coat.has_socks else coat.legs for coat in COATS],
    }
    return {
        key: palette_material(f"Horse {key}", colors, roughness=0.55, draw="Horse")
        for key, colors in palettes.items()
    } | {
        "muzzle": plain_material("Horse muzzle", "453A37"),
        "hoof": plain_material("Horse hoof", "3B342F", roughness=0.6),
        "eye": plain_material("Horse eye", "120E0D", roughness=0.3),
    }
