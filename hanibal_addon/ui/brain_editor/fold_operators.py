"""The operators that fold and open a brain's nodes."""

import bpy

from ...blender.props import BoolProperty
from ...blender.stubs import Context, not_none
from ...brain_editor.folding import fold_all, fold_nodes, node_of
from ...brain_editor.nodes.base import FOLDED, OPEN
from ...brain_editor.picks.drawing import OWNER
from ..common.areas import frame_brain_once_drawn
from .base import EditorOperator, polled_brain


class HANIBAL_OT_fold_nodes(EditorOperator):
    """Fold every node down to what it does and where it leads, or open them all. H folds those selected"""

    bl_label = "Fold All"

    fold = BoolProperty("Fold", "Fold them, instead of opening them", default=True, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        fold_all(polled_brain(context), FOLDED if self.fold else OPEN)
        if not bpy.app.background:
            frame_brain_once_drawn(not_none(context.area))


class HANIBAL_OT_open_node(EditorOperator):
    """Open this node, to show all its fields"""

    bl_label = "Open Node"

    def run(self, context: Context) -> None:
        tree = polled_brain(context)
        node = node_of(getattr(context, OWNER, None) or tree.nodes.active)
        fold_nodes([node] if node else [], OPEN)
