"""Puts blast.blend together."""

import bpy

from ..assembly import attach, cast_people, import_sample, keep_offstage, new_collection, select_only
from ..scene_files import entries_of
from . import blast_materials, build_blast_set
from .fireworks import add_explosion, build_crate


def build() -> None:
    cast_people()
    materials, cast, dressing = blast_materials(), bpy.data.collections["Characters"], new_collection("Set")
    build_crate(cast, materials)
    keep_offstage(cast)
    props = build_blast_set(dressing, materials)
    import_sample("blast")
    # The set has finer surfaces in the very same places.
    for name in entries_of("blast", "ground"):
        bpy.data.objects[name].hide_render, bpy.data.objects[name].display_type = True, "WIRE"
    attach(props)
    blast, alarm = bpy.data.objects["Blast"], bpy.data.objects["Blast alarm"]
    alarm.parent, alarm.location = blast, (0, 0, 0)
    add_explosion(blast, entries_of("blast", "blast")["Blast"]["frame"], dressing, materials)
    select_only(blast)
