"""A house's ground floor. Below the fascia everything is set back, so that nobody can brush through it."""

from ..mesh_builder import MeshBuilder, Span
from .displays import add_display
from .shops import Shop

SHOP_HEIGHT = 3.5
FASCIA_Y = -0.08
FASCIA_Z = (2.8, 3.38)
PIER_WIDTH = 0.3
DOOR_WIDTH = 1.0
POST_WIDTH = 0.16
SILL_Z = 0.55
TRANSOM_Z = (2.2, 2.26)


def add_shop_front(builder: MeshBuilder, shop: Shop) -> None:
    left, right = PIER_WIDTH, shop.width - PIER_WIDTH
    if shop.door_on_left:
        door, window = (left, left + DOOR_WIDTH), (left + DOOR_WIDTH + POST_WIDTH, right)
        post = (door[1], window[0])
    else:
        door, window = (right - DOOR_WIDTH, right), (left, right - DOOR_WIDTH - POST_WIDTH)
        post = (window[1], door[0])

    for pier in ((0.0, left), (right, shop.width)):
        builder.box(pier, (0.03, 1), (0.35, SHOP_HEIGHT), shop.wall)
        builder.box(pier, (0, 1), (0, 0.35), "stone")
    builder.box(post, (0.04, 1), (0, FASCIA_Z[0]), shop.joinery)
    builder.box((left - 0.1, right + 0.1), (FASCIA_Y, 0.9), FASCIA_Z, shop.joinery)
    builder.box((left - 0.18, right + 0.18), (-0.14, 0.9), (FASCIA_Z[1], SHOP_HEIGHT + 0.01), "cream")
    _add_door(builder, door, shop.joinery)
    _add_shop_window(builder, window, shop)
    if shop.awning is not None:
        add_awning(builder, (left, right), shop.awning)


def _add_door(builder: MeshBuilder, x: Span, joinery: str) -> None:
    y, inner = 0.25, (x[0] + 0.16, x[1] - 0.16)
    builder.box(x, (y, y + 0.1), (0, FASCIA_Z[0]), joinery)
    builder.box(x, (0.02, y), (0, 0.07), "stone")
    builder.box(x, (y - 0.05, y), TRANSOM_Z, "cream")
    builder.panel(inner, y - 0.005, (0.9, 2.05), "glass")
    builder.panel(inner, y - 0.005, (2.35, 2.7), "glass")
    builder.box(inner, (y - 0.02, y), (0.25, 0.75), joinery)
    builder.box((x[0] + 0.06, x[0] + 0.1), (y - 0.06, y), (0.95, 1.25), "yellow")
    middle = (x[0] + x[1]) / 2
    builder.panel((middle - 0.14, middle + 0.14), y - 0.01, (1.5, 1.66), "cream")


def _add_shop_window(builder: MeshBuilder, x: Span, shop: Shop) -> None:
    """Frame a lit display. It has no pane, which would cost bounces and hide the goods."""
    top = FASCIA_Z[0]
    builder.box(x, (0.07, 0.8), (0, SILL_Z - 0.05), shop.joinery)
    builder.box(x, (0.01, 0.8), (SILL_Z - 0.05, SILL_Z), "cream")
    builder.box(x, (0.07, 0.12), TRANSOM_Z, shop.joinery)
    builder.panel(x, 0.1, (TRANSOM_Z[1], top), "glass")
    builder.panel(x, 0.7, (SILL_Z, top), "interior")
    width = x[1] - x[0] - 0.07
    for bar in range(7):
        start = x[0] + width * bar / 6
        builder.box(
            (start, start + 0.07), (0.06, 0.13), (TRANSOM_Z[1] if bar % 3 else SILL_Z, top), shop.joinery
        )
    add_display(builder, shop.goods, x, SILL_Z)


def add_awning(builder: MeshBuilder, x: Span, color: str) -> None:
    wall_z, edge_y, edge_z, hem_z = FASCIA_Z[0] + 0.02, -0.85, 2.5, 2.38
    stripes = 15
    width = (x[1] - x[0]) / stripes
    for stripe in range(stripes):
        left, right = x[0] + stripe * width, x[0] + (stripe + 1) * width
        cloth = "cream" if stripe % 2 else color
        slope = [(left, edge_y, edge_z), (right, edge_y, edge_z), (right, 0, wall_z), (left, 0, wall_z)]
        scallop = [
            (0, edge_z),
            (0, hem_z),
            (0.25, hem_z - 0.06),
            (0.75, hem_z - 0.06),
            (1, hem_z),
            (1, edge_z),
        ]
        builder.face(builder.ring(slope), cloth)
        builder.face(builder.ring((left + share * width, edge_y, z) for share, z in scallop), cloth)
    for end in x:
        cheek = [(end, 0, wall_z), (end, edge_y, edge_z), (end, edge_y, hem_z), (end, 0, hem_z)]
        builder.face(builder.ring(cheek), color)
