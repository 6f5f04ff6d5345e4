"""How humanoids of 1.2 and 2 m sit on seats of 0.35 to 0.6 m, read from the evaluated scene.

Run alone, it takes how many of the characters to measure.
"""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import bpy
import crowds
import numpy as np
import retargeting
from report import Figure

import hanibal
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender.geometry import local_vertices, read_array
from hanibal.sim_core import Recording
from hanibal.sim_core.animation.playback.seats import SEAT_HEIGHT, TO_SLOT, TO_STAND
from hanibal.sim_core.base.arrays import Floats, equal_runs
from hanibal.sim_core.scene.actions.imposed_clips import SEAT_FRONT

HEIGHTS, SEATS = (1.2, 2.0), (0.35, 0.45, 0.6)
APART, FRAMES = 3.0, 200  # Seat N is at (0, N * APART), and faces +X.
_PELVIS = 0.07  # of a body's height: how far round the slot its flesh counts as the pelvis
_BELOW = 0.15  # metres under a seat's surface, beyond which a vertex near the slot is a heel or a cape
_UNDER_WAY = 0.08  # metres from the stand point. Before that, a wide stance may have a foot under the seat
_LAST_STEP = 6  # frames of sitting down in which the turn's last step may still land
_ON_THE_FLOOR = 0.004  # metres above an ankle's height as it stands
context: Any = bpy.context


def measure(count: int | None = None) -> list[Figure]:
    loaders: dict[str, Callable[[], Any]] = {"the sample man": _sample_human}
    loaders |= {path: partial(retargeting.imported, path) for path in retargeting.HUMANOIDS}
    found: dict[str, dict[str, float]] = {}
    for name, load in list(loaders.items())[:count]:
        retargeting.start_afresh()
        rig = load()
        # Its other clips would take most of the time.
        used = ("idle", "walk", "sit")
        bpy.data.batch_remove(
            [each for each in bpy.data.actions if not any(map(each.name.lower().count, used))]
        )
        character: Any = api.add_character(rig)
        add_seats(character, SEATS, "Seated Listen")
        for height in HEIGHTS:
            character.hanibal.character.height = height
            for label, values in visit_errors(character, SEATS).items():
                for seat, value in zip(SEATS, values.tolist(), strict=True):
                    found.setdefault(label, {})[f"{name} at {height} m, on {seat} m"] = 100 * value
    return [
        Figure(f"{label}, cm", max(values.values()), max(values, key=values.__getitem__), most=3)
        for label, values in found.items()
    ]


def add_seats(character: Any, seats: Sequence[float], clip: str | None = None) -> None:
    """Adds a seat of each height, and someone who walks up to it, turns, sits for a second and leaves."""
    context.scene.render.fps, context.scene.frame_start, context.scene.frame_end = 24, 1, FRAMES
    for number, height in enumerate(seats):
        y = number * APART
        out = api.add_target((30, y, 0))
        seat = api.add_place("seat", [(0, y)], heading=0, seat_height=height, stay=1, next=out, clip=clip)
        api.add_emitter([(1.3, y + 0.3)], character=character, goal=seat)


def visit_errors(character: Any, seats: Sequence[float]) -> dict[str, Floats]:
    """Bakes rigs and then instances, and returns each error's worst in metres, by seat."""
    recording = api.bake("RIGS")
    frames, heights = seated_frames(recording), character.hanibal.character.height * recording.size
    errors = _joint_errors(character, recording)
    if not len(_rig_bodies()[0]):
        return errors  # A bare skeleton has nothing to sit on.
    for output, bodies in (("rigs", _rig_bodies), ("instances", _instance_bodies)):
        if output == "instances":
            api.bake("INSTANCES", discard_edits=True)
        gaps = np.zeros(frames.shape)
        for (agent, sample), frame in np.ndenumerate(frames):
            context.scene.frame_set(frame)
            gaps[agent, sample] = pelvis_gap(bodies()[agent], agent, seats[agent], heights[agent])
        errors[f"A seated pelvis from its seat, as {output}"] = np.abs(gaps).max(axis=1)
    return errors


def seated_frames(recording: Recording) -> Any:
    """Returns for each agent the numbers of an early and a late frame on which it is seated."""
    is_seated = (recording.seat[..., SEAT_HEIGHT] > 0) & (np.abs(recording.seat[..., TO_SLOT]) < 1e-5)
    return recording.first_frame + np.array([np.flatnonzero(column)[[1, -2]] for column in is_seated.T])


def pelvis_gap(body: Floats, number: int, seat: float, height: float) -> float:
    """Returns how far the lowest vertex of a body's pelvis, over a seat's slot, is above that seat."""
    is_over = (
        np.hypot(body[:, 0], (np.abs(body[:, 1] - number * APART) - _PELVIS * height).clip(0))
        < _PELVIS * height
    )
    return float(body[is_over & (body[:, 2] > seat - _BELOW), 2].min(initial=np.inf) - seat)


class Legs(NamedTuple):
    """The joints of rigs' legs, each as frames x legs x 3."""

    hip: Floats
    knee: Floats
    ankle: Floats


def leg_joints(character: Any, recording: Recording) -> list[Legs]:
    """Returns each rig's legs on every frame."""
    rigs: list[Any] = [next(part for part in agent.children_recursive if part.pose) for agent in api.agents()]
    names = [[getattr(leg, joint) for leg in character.hanibal.character.legs] for joint in Legs._fields]
    skins = [part for agent in api.agents() for part in agent.children_recursive if part.type == "MESH"]
    modifiers = [modifier for skin in skins for modifier in skin.modifiers if modifier.show_viewport]
    for modifier in modifiers:
        modifier.show_viewport = False
    joints = []
    for frame in range(recording.first_frame, recording.first_frame + recording.frames):
        context.scene.frame_set(frame)
        posed = [rig.evaluated_get(context.evaluated_depsgraph_get()) for rig in rigs]
        joints.append(
            [
                [[rig.matrix_world @ rig.pose.bones[name].head for name in each] for each in names]
                for rig in posed
            ]
        )
    for modifier in modifiers:
        modifier.show_viewport = True
    return [Legs(*agent) for agent in np.array(joints).transpose(1, 2, 0, 3, 4)]


def _joint_errors(character: Any, recording: Recording) -> dict[str, Floats]:
    errors = []
    for agent, (legs, frames) in enumerate(
        zip(leg_joints(character, recording), seated_frames(recording), strict=True)
    ):
        seat = recording.seat[:, agent, SEAT_HEIGHT]
        hips = legs.hip[frames - recording.first_frame].mean(axis=1)
        ankles = legs.ankle[seat > 0][_LAST_STEP:]
        is_going_back = (seat > 0) & (recording.seat[:, agent, TO_STAND] > _UNDER_WAY)
        bones = np.concatenate([np.linspace(legs.hip, legs.knee, 9), np.linspace(legs.knee, legs.ankle, 9)])
        inside = np.minimum(SEAT_FRONT - bones[..., 0], seat.max() - bones[..., 2])[:, is_going_back]
        off_slot = np.hypot(hips[:, 0], hips[:, 1] - agent * APART)
        errors.append([off_slot.max(), max(map(_slide, ankles.swapaxes(0, 1))), max(inside.max(), 0)])
    labels = (
        "Seated hips from over the slot",
        "A foot's slide in sitting down and getting up",
        "A leg's bone in the seat",
    )
    return dict(zip(labels, np.array(errors).T, strict=True))


def _slide(ankle: Floats) -> float:
    """Returns how far an ankle ever gets from where it came down, before it is lifted again."""
    is_down = ankle[:, 2] < ankle[:, 2].min() + _ON_THE_FLOOR
    stances = (ankle[first:stop, :2] for first, stop in equal_runs(is_down) if is_down[first])
    return max(float(np.linalg.norm(stance - stance[0], axis=1).max()) for stance in stances)


def _rig_bodies() -> list[Floats]:
    graph, bodies = context.evaluated_depsgraph_get(), []
    for agent in api.agents():
        meshes = [part for part in agent.children_recursive if part.type == "MESH" and not part.hide_render]
        placed = (
            _placed(part.evaluated_get(graph), part.evaluated_get(graph).matrix_world) for part in meshes
        )
        bodies.append(np.concatenate([np.zeros((0, 3)), *placed]))
    return bodies


def _instance_bodies() -> list[Floats]:
    pieces: dict[int, list[Floats]] = {}
    for each in context.evaluated_depsgraph_get().object_instances:
        if (
            each.is_instance
            and each.object.type == "MESH"
            and "hanibal_agent" in each.parent.original.data.attributes
        ):
            agent = each.parent.original.data.attributes["hanibal_agent"].data[each.persistent_id[1]].value
            pieces.setdefault(agent, []).append(_placed(each.object, each.matrix_world))
    return [np.concatenate(pieces.get(agent, [np.zeros((0, 3))])) for agent in range(max(pieces) + 1)]


def _placed(obj: Any, matrix: Any) -> Floats:
    """Returns a mesh's vertices and the middles of its faces, since one coarse face may span a seat."""
    points = np.vstack([local_vertices(obj), read_array(obj.data.polygons, "center", 3)])
    return np.asarray(points @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3])


def _sample_human() -> Any:
    rig = crowds.sample_human()
    for part in (rig, *rig.children_recursive):
        context.scene.collection.objects.link(part)
    return rig


if __name__ == "__main__":
    hanibal.register()
    print(*measure(int(sys.argv[1]) if sys.argv[1:] else None), sep="\n", flush=True)
    os._exit(0)
