"""Which agents are rigs, and which instances."""

from collections.abc import Generator
from typing import Any

import numpy as np

from ...sim_core.arrays import Bools, Floats
from ...sim_core.recording import Recording
from ..properties.access import settings_of
from ..properties.output import MOST_AUTOMATIC_RIGS
from ..units import metres_per_unit
from ..workbench import workbench

_FRAMES_BETWEEN_LOOKS = 4
_OVER_THE_SHOULDER = 2.0  # metres behind the camera that still count


def kind_for(scene: Any, agents: int, asked: str | None = None) -> str:
    kind = asked or settings_of(scene).output.kind
    return kind if kind != "AUTO" else "RIGS" if agents <= MOST_AUTOMATIC_RIGS else "MIXED"


def key_of(recording: Recording, agent: int) -> str:
    return str(recording._keys[agent])


def choose_rigs(scene: Any, recording: Recording, kind: str) -> Generator[float, None, Bools]:
    output = settings_of(scene).output
    if kind != "MIXED":
        return np.full(len(recording.emitter), kind == "RIGS")
    distances = yield from _distances_to_camera(scene, recording)
    nearest = np.argsort(distances, kind="stable")[: output.most_rigs]
    is_rig = np.isin(recording._keys, np.array([int(each.name) for each in output.picked], np.uint64))
    is_rig[nearest[distances[nearest] <= output.distance * metres_per_unit(scene)]] = True
    return is_rig


def _distances_to_camera(scene: Any, recording: Recording) -> Generator[float, None, Floats]:
    """The least of each agent's, in metres, while it is not behind."""
    cuts = sorted((marker for marker in scene.timeline_markers if marker.camera), key=lambda cut: cut.frame)
    cameras = [cut.camera for cut in cuts] or [scene.camera]
    least, first = np.full(len(recording.emitter), np.inf), recording.first_frame
    if cameras == [None]:
        return least
    with workbench(scene, dict.fromkeys(cameras)) as bench:
        for number, chunk in enumerate(recording._chunks):
            for row in range(0, chunk.frames, _FRAMES_BETWEEN_LOOKS):
                bench.go_to(first + row)
                cut = max(sum(cut.frame <= first + row for cut in cuts) - 1, 0)
                matrix = np.array(bench.evaluated(cameras[cut]).matrix_world)
                ways = chunk.channels["offset"][row] + (chunk.origin - matrix[:3, 3] * metres_per_unit(scene))
                behind = ways @ matrix[:3, 2] / (np.linalg.norm(matrix[:3, 2]) or 1)
                is_seen = chunk.channels["alive"][row] & (behind < _OVER_THE_SHOULDER)
                distances = np.where(is_seen, np.sqrt(np.einsum("ij,ij->i", ways, ways)), np.inf)
                least[chunk.agents] = np.minimum(least[chunk.agents], distances)
            first += chunk.frames
            yield number / len(recording._chunks)
    return least
