"""The buildings of the row, as data. Colours are keys of the street's palette."""

from typing import Literal, NamedTuple

Goods = Literal["books", "bread", "flowers", "fruit", "pots"]


class Shop(NamedTuple):
    sign: str
    width: float
    upper_floors: int
    wall: str
    joinery: str
    goods: Goods
    door_on_left: bool
    awning: str | None = None
    shutters: str | None = None


# From west to east. The row is centred on the pavement, and repeated to fill it.
SHOPS = (
    Shop("GROCER", 5.0, 2, "sky", "green", "fruit", door_on_left=True, awning="green"),
    Shop("BOOKS", 4.6, 3, "brick", "navy", "books", door_on_left=True),
    Shop("BAKERY", 5.0, 2, "ochre", "plum", "bread", door_on_left=True, awning="red", shutters="green"),
    Shop("FLOWERS", 4.6, 2, "rose", "teal", "flowers", door_on_left=True),
    Shop("TEA & COFFEE", 5.6, 3, "sage", "red", "pots", door_on_left=False, awning="yellow", shutters="navy"),
)
