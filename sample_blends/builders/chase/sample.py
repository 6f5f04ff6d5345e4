"""Puts chase.blend together."""

import bpy

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..clearing import build_clearing
from ..predator_prey.field import build_haycock
from ..scene_files import entries_of
from ..tracking import Framing, tracking_keys
from ..wildlife.casting import cast_quadruped
from ..wildlife.fox import build_fox
from ..wildlife.rabbit import build_rabbit

FRAMING = Framing(tilt=11, aim=0.5, margin=1.1, calm=12)


def build() -> None:
    cast = new_collection("Characters")
    animals = build_fox(cast), build_rabbit(cast)
    keep_offstage(cast)
    import_sample("chase")
    for animal in animals:
        cast_quadruped(animal)
    dressing = new_collection("Set")
    build_clearing(dressing, 28, tracking_keys(FRAMING))
    attach({name: build_haycock(dressing, post) for name, post in entries_of("chase", "obstacle").items()})
    select_only(bpy.data.objects["Predator"])
