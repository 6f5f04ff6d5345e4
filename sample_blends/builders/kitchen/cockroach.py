"""A cockroach, with the clips Idle, Walk, Run, Eat, Mate and Die, and shapes for its sex and its youth."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import bpy
from mathutils import Vector

from ..actions import apply_pose, write_clip
from ..materials import palette_material, plain_material
from ..mesh_builder import MeshBuilder
from ..rigging import SIDES, build_skinned_rig
from ..wildlife.shapes import Section, add_ball, add_tube, shared
from . import clips
from .shapes import add_rod
from .skeleton import BONES, LEGS, Leg, antenna

# Wings, and the rim of the shield behind the head.
COLOURS = (
    ("6E2C10", "C58A3C"),
    ("84390F", "D9A24E"),
    ("54210E", "A86C2E"),
    ("93501C", "DDB064"),
    ("3F1A0D", "8F5A28"),
)
HEAD = (
    Section((0, -0.208, 0.04), 0.007, 0.006, "head", "dark"),
    Section((0, -0.2, 0.048), 0.019, 0.017, "head", "dark"),
    Section((0, -0.18, 0.056), 0.027, 0.021, "head", "dark"),
    Section((0, -0.15, 0.058), 0.022, 0.018, "head", "dark"),
)
# Along the body: y, half the width, and the height of the ridge.
SHIELD = ((-0.182, 0.014, 0.074), (-0.17, 0.036, 0.083), (-0.145, 0.054, 0.092), (-0.11, 0.064, 0.097))
SHIELD_END = ((-0.088, 0.058, 0.097), (-0.076, 0.03, 0.095))
WING = (
    (-0.095, 0.052, 0.09),
    (-0.06, 0.068, 0.094),
    (0.0, 0.076, 0.095),
    (0.07, 0.075, 0.092),
    (0.14, 0.062, 0.086),
    (0.195, 0.04, 0.078),
    (0.222, 0.014, 0.072),
)
EGG_CASE_ROOT = Vector((0, 0.16, 0.052))


def build_cockroach(collection: bpy.types.Collection) -> bpy.types.Object:
    wing, rim = (
        palette_material(f"Cockroach {part}", colours, 0.28, draw="Cockroach")
        for part, colours in zip(("wing", "rim"), zip(*COLOURS, strict=True), strict=True)
    )
    paints = {"dark": "2A120A", "belly": "5A2E14", "band": "8A5524", "leg": "7A3E16", "egg": "D8B070"}
    materials = {key: plain_material(f"Cockroach {key}", colour, 0.35) for key, colour in paints.items()}
    builder = MeshBuilder()
    wings, egg_case = _add_wings(builder), _add_egg_case(builder)
    _add_trunk(builder)
    for leg in LEGS:
        _add_leg(builder, leg)
    rig = build_skinned_rig("Cockroach", collection, BONES, builder, materials | {"wing": wing, "rim": rim})
    _add_shapes(rig.children[0], wings, egg_case)
    for clip, pose_at, frames, key_spacing in (
        ("Idle", clips.idle, 96, 2.0),
        ("Eat", clips.eating, 48, 1.0),
        ("Mate", clips.mating, 36, 1.0),
        ("Walk", partial(clips.moving, clips.WALK), clips.WALK.frames, 0.2),
        ("Run", partial(clips.moving, clips.RUN), clips.RUN.frames, 0.125),
    ):
        write_clip(clip, "Cockroach", rig, pose_at, frames, key_spacing)
    write_clip("Die", "Cockroach", rig, clips.dying, 48, 1.0, loops=False)
    apply_pose(rig, clips.idle(0))
    return rig


def _arch(y: float, half_width: float, ridge: float, across: float) -> Vector:
    """A point of the back, from -1 at its right edge to 1 at its left."""
    return Vector(
        (half_width * math.sin(1.3 * across) / math.sin(1.3), y, ridge - 0.42 * half_width * across**2)
    )


def _add_wings(builder: MeshBuilder) -> range:
    first = len(builder.points)
    for side, sign in SIDES.items():
        # The left one lies over the right.
        over, weights = Vector((0, 0, 0.0012 * sign)), shared(f"wing.{side}")
        ribs = [
            builder.ring((_arch(*rib, sign * at) + over for at in (-0.1, 0.2, 0.5, 0.8, 1)), weights)
            for rib in WING
        ]
        for front, back in pairwise(ribs):
            builder.bridge(front, back, ["wing"] * 4 + [None])
    return range(first, len(builder.points))


def _add_egg_case(builder: MeshBuilder) -> range:
    first = len(builder.points)
    profile = ((0, 0.014), (0.02, 0.024), (0.08, 0.024), (0.095, 0.01))
    add_tube(
        builder,
        [Section(EGG_CASE_ROOT + Vector((0, y, 0)), r, 0.8 * r, "abdomen", "egg") for y, r in profile],
    )
    return range(first, len(builder.points))


def _add_trunk(builder: MeshBuilder) -> None:
    add_tube(builder, HEAD)
    sections = [
        Section((0, y, 0.056), wide, 0.022, "thorax", "belly") for y, wide in ((-0.15, 0.025), (-0.1, 0.046))
    ]
    for index, wide in enumerate((0.056, 0.063, 0.066, 0.065, 0.06, 0.051, 0.038, 0.02)):
        y, bone = -0.06 + 0.031 * index, "thorax" if index < 3 else "abdomen"
        sections.append(Section((0, y, 0.056), wide - 0.003, 0.012 + 0.2 * wide, bone, "belly"))
        sections.append(Section((0, y + 0.023, 0.056), wide, 0.013 + 0.2 * wide, bone, "band"))
    add_tube(builder, sections, 10)
    steps = (-1, -0.7, -0.35, 0, 0.35, 0.7, 1)
    ribs = [builder.ring((_arch(*rib, at) for at in steps), shared("thorax")) for rib in SHIELD + SHIELD_END]
    for index, (front, back) in enumerate(pairwise(ribs)):
        middle = "dark" if 0 < index < 4 else "rim"
        builder.bridge(front, back, ["rim", *[middle] * 4, "rim", None])
    for side, sign in SIDES.items():
        add_ball(builder, (sign * 0.019, -0.19, 0.062), 0.01, "head", "dark")
        cercus = [(sign * 0.018, 0.17, 0.055), (sign * 0.05, 0.225, 0.062)]
        add_rod(builder, cercus, (0.006, 0.0015), "leg", 5, ["abdomen"] * 2)
        bones = antenna(side)
        points = [
            bones[0].head,
            *(b.head.lerp(b.tail, at) for b in bones for at in (0.25, 0.75)),
            bones[2].tail,
        ]
        names = [bones[0].name, *(bone.name for bone in bones for _ in range(2)), bones[2].name]
        add_rod(builder, points, [0.004 - 0.00036 * step for step in range(8)], "dark", 4, names)


def _add_leg(builder: MeshBuilder, leg: Leg) -> None:
    thicknesses = ((0.009, 0.012, 0.0065), (0.0065, 0.006, 0.0045), (0.0045, 0.0038, 0.0025))
    for bone, (start, end), radii in zip(leg.bones, pairwise(leg.joints), thicknesses, strict=True):
        add_rod(builder, (start, start.lerp(end, 0.4), end.lerp(start, -0.03)), radii, "leg", 6, [bone] * 3)
    _, knee, ankle, _ = leg.joints
    aside = Vector((knee.y - ankle.y, ankle.x - knee.x, 0)).normalized()
    for step in range(6):
        root = knee.lerp(ankle, 0.2 + 0.13 * step)
        tip = root + (ankle - knee).normalized() * 0.014 + aside * 0.018 * (-1) ** step
        add_rod(builder, (root, tip), (0.0022, 0.0004), "dark", 3, [leg.bones[1]] * 2)


def _add_shapes(body: bpy.types.Object, wings: range, egg_case: range) -> None:
    """As modelled it is a grown male. A female is broader with shorter wings, and a nymph has only buds."""
    assert isinstance(body.data, bpy.types.Mesh)
    full = [vertex.co.copy() for vertex in body.data.vertices]
    for index in egg_case:
        body.data.vertices[index].co = EGG_CASE_ROOT.lerp(full[index], 0.05)
    body.shape_key_add(name="Basis")

    def shortened(point: Vector, length: float, width: float) -> Vector:
        return Vector((point.x * width, WING[0][0] + (point.y - WING[0][0]) * length, point.z + 0.002))

    shapes: dict[str, tuple[range, Callable[[Vector], Vector]]] = {
        "Female": (wings, partial(shortened, length=0.74, width=1.14)),
        "Nymph": (wings, partial(shortened, length=0.4, width=0.95)),
        "Egg case": (egg_case, Vector.copy),
    }
    for name, (vertices, moved) in shapes.items():
        key = body.shape_key_add(name=name, from_mix=False)
        key.value = 0
        for index in vertices:
            key.data[index].co = moved(full[index])  # type: ignore[attr-defined]
