"""Puts plaza.blend together."""

import bpy

from hanibal.hanibal_addon import api

from ..assembly import attach, cast_people, import_sample, new_collection, select_only
from ..scene_files import entries_of
from . import build_plaza_set


def build() -> None:
    cast_people()
    props = build_plaza_set(new_collection("Set"))
    import_sample("plaza")
    _find_the_seats(props)
    attach(props)
    select_only(bpy.data.objects["Citizens"])


def _find_the_seats(props: dict[str, bpy.types.Object]) -> None:
    """Replaces the scene file's seats with those that are found in the props, so that they move with them."""
    for name, place in entries_of("plaza", "place").items():
        if place["kind"] == "seat":
            typed = bpy.data.objects[name]
            stands_for = [
                key
                for key in props
                if key.startswith("Café chair" if name == "Café" else name.removesuffix(" seats"))
            ]
            stand_ins = [typed, *typed.children, *(bpy.data.objects[key] for key in stands_for)]
            bpy.data.batch_remove(stand_ins)
            furniture = [props.pop(key) for key in stands_for]
            for piece, key in zip(furniture, stands_for, strict=True):
                piece.name = key
            found = api.add_seats(
                furniture, **{key: place[key] for key in ("stay", "appeal", "in_use") if key in place}
            )
            if found not in furniture:
                found.name = name
                found.users_collection[0].objects.unlink(found)
                bpy.data.objects["Citizens"].users_collection[0].objects.link(found)
