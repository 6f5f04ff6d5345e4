"""The coats that each copy of the dog draws from."""

import bpy

from ..materials import palette_material, plain_material

WHITE = "F1EBDF"
# Body, ears, and markings: on the muzzle, the ruff, the paws and the tip of the tail.
COATS = (
    ("D9A358", "B97E3A", "E8C58A"),
    ("26221F", "1A1716", WHITE),
    ("5E3823", "472817", "5E3823"),
    ("B5692C", "6E3A1A", WHITE),
    (WHITE, "2A2422", WHITE),
    ("2A2523", "1A1716", "B0702F"),
    ("9C4720", "7C3416", "9C4720"),
    ("8D9097", "5D6068", WHITE),
    ("EBD5A8", "CFA868", WHITE),
)
COLLARS = ("D0202A", "1F5FCC", "F5C531", "2FA39A", "E2662F")


def coats() -> dict[str, bpy.types.Material]:
    """Return the dog's materials, under the keys that its faces use."""
    body, ears, markings = (
        palette_material(f"Dog {part}", colors, roughness=0.7, draw="Dog")
        for part, colors in zip(("body", "ears", "markings"), zip(*COATS, strict=True), strict=True)
    )
    dark = plain_material("Dog nose", "141110", roughness=0.35)
    return dict.fromkeys(("blaze", "ruff", "socks"), markings) | {
        "body": body,
        "ears": ears,
        "collar": palette_material("Dog collar", COLLARS),
        "nose": dark,
        "eye": dark,
        "tongue": plain_material("Dog tongue", "D9667A"),
    }
