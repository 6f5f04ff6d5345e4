"""Draws the marks, a live crowd and the debugger's sketches over the viewport, and in no render."""

from collections.abc import Hashable
from typing import Any, cast

import numpy as np
from bpy.types import Camera, Object, Scene, SpaceView3D
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.simulation.live import LiveAgents
from ...blender.stubs import current_context
from ...blender.time_stretching import current_frame
from ...blender.units import metres_per_unit
from ...debugger.agent_overlays import selected_overlays
from ...exchange.read.controls import mover_of
from ...properties.access import role_of, settings_of
from ...properties.character_parts import is_vehicle
from ...properties.director import camera_of, outcomes_in
from .marks import agent_outlines, shown
from .place_marks import shown_places
from .ragdoll_marks import ragdoll_marks
from .street_marks import street_lines
from .timeline_overlay import ALARM_COLOUR, BLAST_COLOUR, colour_of
from .vehicle_marks import vehicle_lines

_COLOURS = {
    "EMITTER": (1.0, 0.62, 0.1, 1.0),
    "FIELD": (0.15, 0.75, 1.0, 0.9),
    "ALARM": ALARM_COLOUR,
    "BLAST": BLAST_COLOUR,
    "GUIDE": (0.2, 0.95, 0.4, 0.9),
    "ESCALATOR": (0.2, 0.95, 0.4, 0.9),
    "STEERED": (1.0, 0.35, 0.8, 0.9),
    "SAMPLE_MAP": (1.0, 0.3, 0.1, 1.0),
}
_PLACE_COLOUR = (0.0, 0.8, 0.6)
_LINE_PIXELS = 1.5
_MAST_HEIGHT = 8  # of a live agent's mast, in radii

_crowd: list[Any] = []  # the live agents and their lines
batches: dict[Hashable, tuple[Floats, Any]] = {}  # lines, and their copy on the GPU


def show_crowd(agents: LiveAgents | None) -> None:
    """Sets the live crowd to draw, as a ring and a mast for each agent. None hides it."""
    if agents is None:
        _crowd.clear()
    elif not _crowd or _crowd[0] is not agents:
        positions, _, radius = agents
        masts = np.stack([positions, positions + np.outer(radius, [0, 0, _MAST_HEIGHT])], axis=1)
        _crowd[:] = agents, np.concatenate([agent_outlines(*agents), masts])


def draw_overlay() -> None:
    context = current_context()
    scene, shows_overlays = context.scene, cast(SpaceView3D, context.space_data).overlay.show_overlays
    sketches = selected_overlays(context) if shows_overlays else []
    from_metres = Matrix.Scale(1 / metres_per_unit(scene), 4)
    streets = list(street_lines(current_frame(scene))) if shows_overlays else []
    active = context.active_object
    character = active if shows_overlays and active and role_of(active) == "CHARACTER" else None
    ragdoll = list(ragdoll_marks(character)) if character and not is_vehicle(character) else []
    for name in batches.keys() - {
        *(("ragdoll", number) for number in range(len(ragdoll))),
        *((kind,) for kind, *_ in streets),
        *shown.marks,
        *shown_places,
        *range(len(sketches)),
        *([""] if _crowd else []),
    }:
        del batches[name]
    for number, (sketch, colour) in enumerate(sketches):
        draw_lines(number, sketch.lines, from_metres, colour)
    for kind, lines, shade in streets:
        draw_lines((kind,), lines, from_metres, shade)
    if _crowd:
        draw_lines("", _crowd[1], from_metres, _COLOURS["EMITTER"])
    if character and character.visible_get():
        if is_vehicle(character):
            _draw_vehicle(character)
        for number, mark in enumerate(ragdoll):
            draw_lines(("ragdoll", number), *mark)
    for outcome in outcomes_in(scene) if shows_overlays else ():
        _draw_camera_region(outcome, scene)
    for name, (lines, *_) in shown_places.items() if shows_overlays else ():
        if (obj := scene.objects.get(name)) and obj.visible_get():
            # A seat behind a table must not seem to lie on it.
            draw_lines(name, lines, obj.matrix_world, (*_PLACE_COLOUR, 0.2))
            draw_lines(name, lines, obj.matrix_world, (*_PLACE_COLOUR, 1.0), can_be_hidden=True)
    for name, marks in shown.marks.items() if shows_overlays else ():
        obj = scene.objects.get(name)
        role = role_of(obj) if obj else "NONE"
        if obj and role in _COLOURS and obj.visible_get() and not (_crowd and role == "EMITTER"):
            draw_lines(name, marks.lines, mover_of(obj).matrix_world, _COLOURS[role])


def _draw_vehicle(obj: Object) -> None:
    settings = settings_of(obj).character
    draw_lines(
        obj.name, vehicle_lines(settings.vehicle, settings.body[0]), obj.matrix_world, _COLOURS["FIELD"]
    )


def _draw_camera_region(obj: Object, scene: Scene) -> None:
    """Draws an In Camera outcome's region on its camera's frame, where the camera view shows it."""
    outcome = settings_of(obj).outcome
    is_shown = outcome.kind == "IN_FRAME" and obj.visible_get()
    camera = camera_of(outcome, scene, current_frame(scene)) if is_shown else None
    if camera and camera.type == "CAMERA":
        high, _, low, _ = np.array(cast(Camera, camera.data).view_frame(scene=scene))
        corners = np.pad(np.array(outcome.region)[[[0, 1], [2, 1], [2, 3], [0, 3]]], ((0, 0), (0, 1)))
        lines = (low + corners * (high - low))[[[0, 1], [1, 2], [2, 3], [3, 0], [0, 2], [1, 3]]]
        draw_lines(obj.name, lines, camera.matrix_world.normalized(), colour_of(obj))


def draw_lines(
    name: Hashable, lines: Floats, matrix: Matrix, colour: tuple[float, ...], *, can_be_hidden: bool = False
) -> None:
    """Draws line segments in the viewport, and keeps their GPU batch under `name`."""
    # These cannot be used without a window.
    import gpu
    from gpu_extras.batch import batch_for_shader

    if not len(lines):
        return
    context = current_context()
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    if name not in batches or batches[name][0] is not lines:
        corners: Any = lines.reshape(-1, 3).astype(np.float32)
        batches[name] = lines, batch_for_shader(shader, "LINES", {"pos": corners})
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL" if can_be_hidden else "NONE")
    stack: Any = gpu.matrix
    with stack.push_pop():
        stack.multiply_matrix(matrix)
        shader.bind()
        shader.uniform_float("viewportSize", (context.region.width, context.region.height))
        shader.uniform_float("lineWidth", _LINE_PIXELS * context.preferences.system.ui_scale)
        shader.uniform_float("color", colour)
        batches[name][1].draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")
