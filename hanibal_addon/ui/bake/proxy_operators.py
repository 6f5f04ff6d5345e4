"""Going back to the viewport proxy, and turning a click on it into the selection of a real agent."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Event, Object, Region
from bpy_extras import view3d_utils

from ....sim_core.base.arrays import Floats
from ...bake.instance_picking import standing_agents
from ...bake.real_agents import proxied_agents, refresh_proxy, suspend_proxy
from ...blender.stubs import Context, current_context, not_none
from ...outputs.baked_agents import bake_collections, baked_objects_in
from ...outputs.proxy.storage import is_suspended, players_of, proxy_of
from ...properties.access import settings_of
from ..common.base import ButtonOperator, OperatorResult

_CLICK, _BOX = "VIEW3D_OT_select", "VIEW3D_OT_select_box"
_HEIGHTS = np.linspace(0, 1, 17)  # shares of an agent's height, at which it is looked for on the screen


def is_proxy_suspended(context: Context) -> bool:
    """Tells whether the scene has a proxy that only waits to be asked for again."""
    return is_suspended(context.scene) and settings_of(context.scene).output.proxy != "OFF"


class HANIBAL_OT_use_proxy(ButtonOperator):
    """All agents are playing as real rigs, which is slow. Go back to the viewport proxy"""

    bl_label = "Use Viewport Proxy"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if is_proxy_suspended(context) else "No proxy has been put aside"

    def run(self, context: Context) -> None:
        suspend_proxy(context.scene, False)


class HANIBAL_OT_select_rigs(ButtonOperator):
    """Select the agents whose proxies the last click or box has selected"""

    bl_label = "Select Rigs"

    def execute(self, context: Context) -> OperatorResult:
        return {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        scene, operators = context.scene, context.window_manager.operators
        proxy, region = proxy_of(scene), _viewport_at(context, event)
        if not (proxy and region and operators and (players := players_of(proxy))):
            return {"CANCELLED"}
        last: Any = operators[-1]
        if last.bl_idname == _CLICK:
            numbers = _clicked(context, players, region, last.properties.location[:])
        elif last.bl_idname == _BOX:
            numbers = _boxed(context, players[0], region, last.properties)
        else:
            return {"CANCELLED"}
        agents, number_of = proxied_agents(proxy, baked_objects_in(bake_collections(scene)))
        roots = [root for root, number in number_of.items() if number in numbers]
        for root in roots:
            root.select_set(True)
        refresh_proxy(scene)
        if roots and last.bl_idname == _CLICK:
            rigs = (part for part in agents[roots[0]] if part.pose)
            context.view_layer.objects.active = next(rigs, roots[0])
        return {"FINISHED" if roots else "CANCELLED"}


def select_clicked_agents() -> None:
    """Runs Select Rigs from a timer. Only an operator learns where the mouse is, and can be undone."""
    context, operators = current_context(), _operators()
    window = context.window or context.window_manager.windows[0]
    with context.temp_override(window=window):
        if operators.select_rigs.poll():
            operators.select_rigs("INVOKE_DEFAULT", True)


def _operators() -> Any:
    operators: Any = bpy.ops
    return operators.hanibal


def _viewport_at(context: Context, event: Event) -> Region | None:
    """Returns the 3D view that is nearest to the mouse, which the end of a box may have left."""

    def distance(region: Region) -> int:
        x, y = event.mouse_x - region.x, event.mouse_y - region.y
        return max(-x, x - region.width, -y, y - region.height)

    areas = (area for area in context.screen.areas if area.type == "VIEW_3D")
    views = (region for area in areas for region in area.regions if region.type == "WINDOW")
    return min(views, key=distance, default=None)


def _clicked(context: Context, players: list[Object], region: Region, spot: tuple[int, int]) -> set[int]:
    """Returns the number of the agent that is drawn at a spot, or else of the one nearest to it."""
    numbers, feet, heights = standing_agents(context.scene, players[0])
    if not len(numbers):
        return set()
    view = region, not_none(region.data), spot
    ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
    is_hit, _, _, _, obj, matrix = context.scene.ray_cast(context.evaluated_depsgraph_get(), *ray)
    if is_hit and obj.original in players:
        distances = np.linalg.norm(feet - matrix.translation[:], axis=1)
    else:
        distances = np.linalg.norm(_on_screen(region, feet, heights) - spot, axis=2).min(axis=1)
    return {int(numbers[np.argmin(distances)])}


def _boxed(context: Context, player: Object, region: Region, box: Any) -> set[int]:
    """Returns the numbers of the agents that reach into a box."""
    numbers, feet, heights = standing_agents(context.scene, player)
    points = _on_screen(region, feet, heights)
    is_inside = ((points >= (box.xmin, box.ymin)) & (points <= (box.xmax, box.ymax))).all(axis=2)
    return set(numbers[np.any(is_inside, axis=1)].tolist())


def _on_screen(region: Region, feet: Floats, heights: Floats) -> Floats:
    """Returns agents x points x 2: pixels along each agent, which are infinite behind the view."""
    points = feet[:, None] + np.multiply.outer(heights, _HEIGHTS)[..., None] * [0, 0, 1]
    matrix = np.array(not_none(region.data).perspective_matrix)
    clip = points @ matrix[:, :3].T + matrix[:, 3]
    pixels = (clip[..., :2] / clip[..., 3:].clip(1e-9) + 1) / 2 * (region.width, region.height)
    return np.where(clip[..., 3:] > 0, pixels, np.inf)
