"""Makes the selected objects into items."""

from ... import api
from ...blender.stubs import Context
from ...properties.access import role_of
from ..common.base import BaseOperator


class HANIBAL_OT_add_items(BaseOperator):
    """Let agents pick up the selected objects. With an emitter selected too, its agents come carrying them"""

    bl_label = "Items from Selected"

    def run(self, context: Context) -> None:
        people = [obj for obj in context.selected_objects if role_of(obj) == "EMITTER"]
        things = [
            obj
            for obj in context.selected_objects
            if role_of(obj) == "NONE" and obj.type not in ("CAMERA", "LIGHT")
        ]
        if not things:
            raise api.HanibalError("No object without a role is selected. Select a crate, a bag or the like.")
        if len(people) > 1:
            raise api.HanibalError("Several emitters are selected. Select the one whose agents are to carry.")
        api.add_items(things, next(iter(people), None))
        advice = "" if people else " An emitter with the brain Porter will fetch them to its goal."
        self.report(
            {"INFO"}, f"The objects are hidden from renders, and their agents take their place.{advice}"
        )
