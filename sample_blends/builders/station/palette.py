"""The station's materials. It stands in the same town as the street, and has its paints."""

from ..materials import plain_material, slab_material
from ..street.palette import Materials, street_materials


def station_materials() -> Materials:
    return street_materials() | {
        "tiles": slab_material("Station tiles", ("DDD3C0", "CBC0AC", "A59C8E"), (1.0, 1.0)),
        "ballast": plain_material("Station ballast", "756C64"),
        "riser": plain_material("Station riser", "968B7C"),
        "steel": plain_material("Station steel", "A9AFB5", roughness=0.4),
        "livery": plain_material("Station livery", "27558F", roughness=0.35),
        "ironwork": plain_material("Station ironwork", "2F6B5C", roughness=0.5),
        "screen": plain_material("Station screen", "A8DDF0", glow=0.6),
        "amber": plain_material("Station amber", "FFC247", glow=0.8),
        "lining": plain_material("Station lining", "F2E2C2", glow=0.55),
    }
