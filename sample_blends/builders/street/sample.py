"""Puts street.blend together."""

import bpy

from ..assembly import attach, cast_people, import_sample, new_collection, select_only
from . import build_street_set


def build() -> None:
    cast_people()
    props = build_street_set(new_collection("Set"))
    import_sample("street")
    attach(props)
    select_only(bpy.data.objects["Eastbound men"])
