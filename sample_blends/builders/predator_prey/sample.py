"""Puts predator_prey.blend together."""

import bpy

from ..assembly import attach, import_sample, keep_offstage, new_collection, select_only
from ..wildlife.casting import cast_quadruped
from ..wildlife.fox import build_fox
from ..wildlife.rabbit import build_rabbit
from . import build_field_set


def build() -> None:
    cast = new_collection("Characters")
    animals = build_fox(cast), build_rabbit(cast)
    keep_offstage(cast)
    import_sample("predator_prey")
    for animal in animals:
        cast_quadruped(animal)
    attach(build_field_set(new_collection("Set")))
    select_only(bpy.data.objects["Rabbits"])
