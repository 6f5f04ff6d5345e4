"""How properties are stored: a column for each name and type, with texts and entities as numbers."""

import numpy as np

from .arrays import Array, Ints
from .values import Type

NONE = -1  # in a column of indices or entities

# The array type of each value, and its shape for one entity.
COLUMN_LAYOUTS: dict[Type, tuple[type, tuple[int, ...]]] = {
    Type.NUMBER: (np.float64, ()),
    Type.BOOLEAN: (np.bool_, ()),
    Type.VECTOR: (np.float64, (3,)),
    Type.MATRIX: (np.float64, (4, 4)),
    Type.TEXT: (np.int64, ()),
    Type.ENTITY: (np.int64, ()),
}


def property_column(name: str, kind: Type) -> str:
    """Returns the name of a property's column. It includes the type, as two brains may give one name two."""
    return name if kind is Type.NUMBER else f"{name}:{kind.value}"


def property_name_of(column: str) -> str:
    return column.partition(":")[0]


def property_type_of(column: str) -> Type:
    return Type(column.partition(":")[2] or "number")


def blank_column(kind: Type, count: int) -> Array:
    """Returns a column of this type filled with zeros, or with NONE if it holds entities."""
    dtype, shape = COLUMN_LAYOUTS[kind]
    return np.full((count, *shape), NONE if kind is Type.ENTITY else 0, dtype)


GOAL, SPAWNER = property_column("goal", Type.ENTITY), property_column("spawner", Type.ENTITY)


class TextTable:
    """Gives each text that comes up an integer code. The empty text is 0."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {"": 0}

    def code(self, text: str) -> int:
        """Returns the number that stands for a text, adding the text if it is new."""
        return self.codes.setdefault(text, len(self.codes))

    def encoded(self, texts: Array) -> Ints:
        distinct, which = np.unique(np.asarray(texts, str), return_inverse=True)
        return np.array([self.code(text) for text in distinct.tolist()], np.int64)[which]

    def decoded(self, codes: Ints) -> Array:
        return np.array(list(self.codes), object)[codes]
