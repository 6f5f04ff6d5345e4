"""Stores a trodden map's table as an image, and builds the nodes that do what `TroddenMap.at` does."""

import math
from functools import partial, reduce

import bpy
import numpy as np
from bpy.types import Image, NodeSocket, NodeTree

from ....sim_core.treading.trodden_map import BLOCK, BLOCK_SIDE, PRESS_SECONDS, TroddenMap
from ...blender.node_builder import Input
from ...blender.stubs import not_none
from .node_writing import SHADER, MathWriter, add_socket, add_trodden_outputs, new_group

_WIDEST = 4096  # pixels; the table's rows are laid out in lines of a power of two


def new_image(trodden: TroddenMap) -> Image:
    """Returns a packed image whose pixels are the table's rows, exactly."""
    width = min(2 ** math.ceil(math.log2(len(trodden.table)) / 2), _WIDEST)
    pixels = np.pad(trodden.table, ((0, -len(trodden.table) % width), (0, 0)))
    size = width, len(pixels) // width
    image = bpy.data.images.new(".Hanibal trodden", *size, alpha=True, float_buffer=True, is_data=True)
    image.alpha_mode, image.use_half_precision = "CHANNEL_PACKED", False
    image.pixels.foreach_set(pixels.ravel())  # type: ignore[attr-defined]
    image.pack()
    return image


def new_reader(trodden: TroddenMap, image: Image, metres_per_unit: float, kind: str) -> NodeTree:
    """Returns a group of a kind of tree that reads the map at a position in the world, on a frame."""
    group = new_group(".Hanibal trodden", kind)
    for name, socket in (
        ("Position", "Vector"),
        ("Jitter", "Vector"),
        ("Frame", "Float"),
        ("Recovery", "Float"),
    ):
        add_socket(group, "INPUT", name, socket)
    add_trodden_outputs(group)
    tree = _ReaderWriter(group, trodden, image)
    position, jitter, frame, recovery = tree.node("NodeGroupInput").outputs[:4]
    metres = tree.vector("MULTIPLY_ADD", position, (metres_per_unit,) * 3, (*np.negative(trodden.origin), 0))
    cells = tree.vector("FLOOR", tree.vector("MULTIPLY_ADD", metres, (1 / trodden.cell,) * 3, jitter))
    first, count, height = tree.storey_at(tree.row_of_cell(cells), tree.parts(metres)[2])
    time = tree.math("DIVIDE", tree.math("SUBTRACT", frame, trodden.first_frame), trodden.fps)
    values = tree.values_at(first, tree.passes_begun(first, count, time), time, recovery)
    tree.node("NodeGroupOutput", dict(enumerate([*values, tree.math("DIVIDE", height, metres_per_unit)])))
    return group


class _ReaderWriter(MathWriter):
    """Writes the steps of reading a map. A truth is 0 or 1, since shaders have no other type for it."""

    def __init__(self, group: NodeTree, trodden: TroddenMap, image: Image) -> None:
        super().__init__(group)
        self._map, self._image = trodden, image

    def row_of_cell(self, cells: NodeSocket) -> NodeSocket:
        """Follows the tree down to the row of a cell's lowest storey."""
        middle = (BLOCK_SIDE**self._map.depth - 1) / 2
        inside = (self.math("COMPARE", part, middle, middle + 0.25) for part in self.parts(cells)[:2])
        row = block = self.math("MULTIPLY", self._all(*inside), BLOCK)
        for level in reversed(range(self._map.depth)):
            coarse = self.vector("FLOOR", self.scaled(cells, BLOCK_SIDE**-level))
            place = self.vector("FRACTION", self.scaled(coarse, 1 / BLOCK_SIDE))
            row = self.math("ADD", block, self.vector("DOT_PRODUCT", place, (BLOCK_SIDE, BLOCK, 0)))
            if level:
                block = self._row(row)[0]
        return row

    def storey_at(self, row: NodeSocket, z: NodeSocket) -> list[NodeSocket]:
        """Returns the first pass, the number of passes and the height of the storey that a point is on."""
        below, above = self._map.below, self._map.above
        found: object = (0, 0, 0)
        for _ in range(self._map.storeys):
            storey, row = self._pixel(row)
            _, count, height = self.parts(storey)
            is_near = self.math(
                "COMPARE", self.math("SUBTRACT", z, height), (above - below) / 2, (above + below) / 2
            )
            is_on = self._all(is_near, self.math("GREATER_THAN", count, 0))
            kept = self.scaled(found, self.math("SUBTRACT", 1, is_on))
            found = chosen = self.vector("MULTIPLY_ADD", storey, is_on, kept)
        return self.parts(chosen)

    def passes_begun(self, first: NodeSocket, count: NodeSocket, time: NodeSocket) -> Input:
        """Returns how many of a storey's passes have begun, by a binary search."""
        begun: Input = 0
        for bit in reversed(range(self._map.most_passes.bit_length())):
            index = self.math("ADD", begun, 2**bit - 1)
            is_to_come = self.math("GREATER_THAN", self._row(self.math("ADD", first, index))[0], time)
            has_begun = self.clamped("SUBTRACT", self.math("LESS_THAN", index, count), is_to_come)
            begun = self.math("MULTIPLY_ADD", has_begun, 2**bit, begun)
        return begun

    def values_at(
        self, first: NodeSocket, begun: Input, time: NodeSocket, recovery: Input
    ) -> list[NodeSocket]:
        """Returns the amount, the direction and the passes, from the last two passes that have begun."""
        pressed, amounts, ways, stop = [], [], [], self.math("ADD", first, begun)
        for back in (1, 2):
            exists = self.math("GREATER_THAN", begun, back - 0.5)
            start, until, x, y = self._row(self._all(self.math("SUBTRACT", stop, back), exists))
            pressed.append(
                self._all(self.clamped("DIVIDE", self.math("SUBTRACT", time, start), PRESS_SECONDS), exists)
            )
            # To divide by a recovery of 0 gives 0.
            recovered = self.clamped("DIVIDE", self.math("SUBTRACT", time, until), recovery)
            amounts.append(self._all(pressed[-1], self.math("SUBTRACT", 1, recovered)))
            ways.append(self.combined(x, y))
        way = self.vector("MULTIPLY_ADD", self.vector("SUBTRACT", *ways), pressed[0], ways[1])
        passes = self.math("ADD", self.math("MAXIMUM", self.math("SUBTRACT", begun, 1), 0), pressed[0])
        return [self.math("MAXIMUM", *amounts), self.vector("NORMALIZE", way), passes]

    def _all(self, *factors: NodeSocket) -> NodeSocket:
        return reduce(partial(self.math, "MULTIPLY"), factors)

    def _row(self, row: NodeSocket) -> list[NodeSocket]:
        colour, alpha = self._pixel(row)
        return [*self.parts(colour), alpha]

    def _pixel(self, row: NodeSocket) -> tuple[NodeSocket, NodeSocket]:
        """Returns the first three numbers of a row of the table, and the fourth."""
        width, height = not_none(self._image.size)[:]
        line, column = self.math("DIVIDE", row, width), self.math("FLOORED_MODULO", row, width)
        pixel = self.combined(column, self.math("FLOOR", line))
        place = self.vector("MULTIPLY_ADD", pixel, (1 / width, 1 / height, 0), (0.5 / width, 0.5 / height, 0))
        settings = {"interpolation": "Closest", "extension": "EXTEND"}
        if self.group.bl_idname == SHADER:
            node = self.node("ShaderNodeTexImage", {"Vector": place}, image=self._image, **settings)
        else:
            node = self.node("GeometryNodeImageTexture", {"Image": self._image, "Vector": place}, **settings)
        return node.outputs["Color"], node.outputs["Alpha"]
