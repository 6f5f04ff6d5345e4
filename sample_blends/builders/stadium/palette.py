"""The stadium's materials. The stands are grey, so that the teams' colours are the fans' alone."""

import bpy

from ..materials import plain_material

Materials = dict[str, bpy.types.Material]

PAINTS = {
    "grass": "3F8534",
    "pale grass": "4E9639",
    "verge": "36722F",
    "white": "F2F2EC",
    "concrete": "A19E97",
    "step": "D9BE5A",
    "seat": "59626E",
    "wall": "3B424D",
    "roof": "DCDFE0",
    "steel": "C4C9CE",
    "black": "1B1D22",
    "red": "B5161F",
    "navy": "16294D",
    "gold": "F0B429",
}


def stadium_materials() -> Materials:
    paints = {key: plain_material(f"Stadium {key}", color) for key, color in PAINTS.items()}
    return paints | {"lamp": plain_material("Stadium lamp", "FFF6DC", glow=1.0)}
