"""The palettes that each copy of a person draws from. Repeating a colour makes it more common."""

import bpy

from ..materials import palette_material, plain_material

SKIN = ("D9A07A", "F2CDB3", "E8B897", "C98F66", "B27A52", "94603F", "764A32", "5C3A29")
HAIR = ("38251A", "1B1715", "1B1715", "1B1715", "2B1E18", "2B1E18", "58261A", "D1B26E", "8F8C89")
TROUSERS = ("33476B", "222B40", "52709A", "26262B", "4B4E57", "A5A08C", "4F5640", "3D4A4A", "33476B")
SHOES = ("5A3A26", "1F1F23", "E9E6DF", "E9E6DF", "8A5A35", "30394F", "9C3A30")
SHIRTS = ("EFEBE2", "EFEBE2", "BBD0E4", "2A2B31", "C9C9C6", "E3CE9C")
TOPS = {
    "man": ("2F6F7A", "263759", "A5482F", "C4923C", "53683F", "3A3B42", "7A2D35", "8E99A3", "4878AD"),
    "woman": ("D65A47", "EBB63F", "F0EADC", "3A948C", "B12F45", "80AAD6", "E59FA3", "6D5394", "45794F"),
}
# Mostly the team's own colour, then its second, and a few who have come in a coat.
TEAM_TOPS = {
    "red": (
        "D0202A",
        "D0202A",
        "D0202A",
        "E2362F",
        "E2362F",
        "B5161F",
        "B5161F",
        "8F1A22",
        "F2EEE6",
        "2A2B31",
    ),
    "blue": (
        "1F5FCC",
        "1F5FCC",
        "1F5FCC",
        "2F7BE0",
        "2F7BE0",
        "1846A3",
        "1846A3",
        "74B2EE",
        "F5C531",
        "263759",
    ),
}
TEAM_FLAGS = {"red": ("F6F2EA", "E2262C"), "blue": ("F5C531", "1F6AE0")}


def wardrobe(figure: str, team: str | None = None) -> dict[str, bpy.types.Material]:
    """Return a figure's materials, under the keys that its faces use."""
    top = (f"Top ({team})", TEAM_TOPS[team]) if team else (f"Top ({figure})", TOPS[figure])
    flag = zip(("flag", "stripe"), TEAM_FLAGS[team], strict=True) if team else ()
    return {
        **{key: plain_material(f"{key.title()} ({team})", colour) for key, colour in flag},
        "skin": palette_material("Skin", SKIN, roughness=0.6),
        "hair": palette_material("Hair", HAIR, roughness=0.6),
        "top": palette_material(*top),
        "shirt": palette_material("Shirt", SHIRTS),
        "trousers": palette_material("Trousers", TROUSERS),
        "shoes": palette_material("Shoes", SHOES, roughness=0.6),
        "soles": plain_material("Soles", "D5CFC2"),
        "eyes": plain_material("Eyes", "17110F", roughness=0.55),
        "lips": plain_material("Lips", "8C4740"),
    }
