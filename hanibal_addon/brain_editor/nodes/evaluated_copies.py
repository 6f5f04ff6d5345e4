"""Makes it safe to unregister the types of node while emitters use brains.

A dependency graph holds an evaluated copy of each brain that is in use. Blender 4.3 leaves such a copy
pointing to the freed types, and crashes when the next edit makes it free the copy's nodes.
"""

import bpy

from ...properties.access import brain_trees, is_brain
from .tree import as_brain


def empty_evaluated_brains() -> None:
    """Frees the copies' nodes while their types exist, and has Blender make the copies anew afterwards."""
    if bpy.app.version >= (4, 5, 0):
        return
    layers = [layer for scene in bpy.data.scenes for layer in scene.view_layers]
    graphs = [layer.depsgraph for layer in layers if layer.depsgraph]
    # A scene that is not shown may still hold the copy of a brain that has been deleted.
    for graph in graphs:
        graph.update()
    for copy in [data for graph in graphs for data in graph.ids if is_brain(data) and data.is_evaluated]:
        as_brain(copy).nodes.clear()
    for tree in brain_trees():
        tree.update_tag()
