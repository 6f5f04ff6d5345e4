"""Compiles every kernel into the cache, by running a tiny shot that needs them all."""

import sys
from pathlib import Path

import numpy as np

from ..animation.corrections.foot_locking import plant_feet
from ..animation.corrections.gaze import lag_twice
from ..animation.instancing.foot_holding import InstanceRows, hold_feet
from ..animation.instancing.pose_blends import find_distinct_poses
from ..animation.instancing.pose_clustering import Alternatives
from ..animation.instancing.pose_steps import PosedFeet
from ..animation.performance.animate import AnimatedCharacter, animate
from ..animation.playback.agent_rows import channel_rows, lives_in, position_rows
from ..animation.posing.skeleton import Skeleton
from ..animation.posture.balance import Paths, balance_along
from ..animation.posture.smoothing import blurred
from ..animation.swinging.stepping import POINTS, RADIUS, LinkTable, swing_links
from ..base import jit
from ..base.stepwise import run_to_end
from ..recording.recording import Recording
from ..scene.model import Scene
from .loading import build_scene
from .route_survey import survey
from .simulation import simulate

_SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]]
_SHOT = {
    "frames": 12,
    "emitter": [
        {"brain": "pedestrian", "polygon": _SQUARE, "count": 1, "goal": "here"},
        {"brain": "pedestrian", "points": [[5, 0]], "goal": ["there", "here"]},
        {"brain": "pedestrian", "points": [[7, 0]], "goal": "there", "character": "walker"},
        {"brain": "wanderer", "points": [[3, -2]], "properties": {"pause": 0}},
    ],
    "character": {"walker": {"idle": "Idle", "clip": {"Idle": {"duration": 1}}}},
    "target": [{"name": "here", "polygon": _SQUARE, "respawn": True}, {"name": "there", "position": [9, 0]}],
    "world": {"properties": {"crowd": 0}, "perform": 'crowd = count("agents", 5)'},
    "ground": [{"polygon": [[-3, -3], [11, -3], [11, 3], [-3, 3]]}],
    "area": [{"polygon": _SQUARE, "cost": 2}],
    "obstacle": [
        {"polygon": [[0.9, 0.9], [2, 0.9], [2, 2]]},
        {"center": [7, 2], "radius": 0.2, "track": {"frames": [1, 12], "position": [[0, 0], [1, 0]]}},
    ],
}
_STAND_OFF = {
    "frames": 120,
    "emitter": [
        *(
            {"brain": "pedestrian", "points": [[-x / 20, 0]], "goal": f"{x}", "character": "walker"}
            for x in (-5, 5)
        ),
        # This one is stalled in the open.
        {"brain": "pedestrian", "points": [[5, 5]], "goal": "5", "properties": {"max_acceleration": 0.05}},
    ],
    "character": {"walker": {"fit_steps": True}},
    "target": [{"name": f"{x}", "position": [x, 0]} for x in (-5, 5)],
    "obstacle": [{"wall": [[-3, y], [3, y]]} for y in (-0.23, 0.23)],
}
_FLIGHT = {
    "frames": 2,
    "emitter": [{"brain": "flying", "points": [[0, 0, 0], [1, 0, 0]]}],
    "brain": {"flying": {"body": "flier", "state": {"fly": {"perform": "steer(cohesion(1))"}}}},
}
_LONG_BODIES = {
    "frames": 2,
    "emitter": [{"brain": "sizing", "points": [[0, 0], [0.5, 0]], "character": "horse"}],
    "character": {"horse": {"width": 0.6, "front": 1.2}},
    "brain": {"sizing": {"state": {"look": {"perform": 'speed = abs(gap_to(nearest("agents")))'}}}},
}
_PLACES = {
    "frames": 2,
    "emitter": [{"brain": "pedestrian", "points": [[0, -3]], "goal": ["seat", "queue"]}],
    "place": [
        {"name": "seat", "points": [[0, 0]], "heading": 90},
        {"name": "queue", "kind": "queue", "curve": [[2, 0], [4, 0]]},
    ],
}
_TRAFFIC = {
    "frames": 2,
    "emitter": [{"brain": "vehicle", "count": 1}],
    "lane": [{"curve": [[0, 0], [20, 0]]}],
}
_DECIDERS = {
    "frames": 2,
    "emitter": [{"brain": "goals", "points": [[0, 0], [0.5, 0]]}, {"brain": "fuzzy", "points": [[5, 0]]}],
    "brain": {
        "goals": {"rule": {"goal": "kill", "target": 'nearest("agents")'}},
        "fuzzy": {"fuzzy": {"input": {"speed": {"terms": {"any": [0, 0, 1]}}}}, "behaviour": {"rest": {}}},
    },
}


def is_warm() -> bool:
    """Returns whether nothing is left to compile: the cache is complete and intact, or there is no numba."""
    return not jit.is_installed() or jit.cache().is_complete()


def warm_up() -> None:
    """Loads or compiles every kernel in this process. `parallel_compile.py` is quicker the first time."""
    reach_every_kernel()
    if not jit.cache().has_failed_to_save:
        jit.cache().mark_complete()


def main(claims_folder: str) -> None:
    """Compiles a share of the kernels, as one of the child processes of parallel_compile.py."""
    jit.share_compiling(Path(claims_folder))
    reach_every_kernel()
    if jit.cache().has_failed_to_save:
        sys.exit(f"hanibal: compiled kernels cannot be kept in {jit.cache_folder()}. Make room there.")


def reach_every_kernel() -> None:
    """Calls each kernel at least once, with the argument types that real shots use."""
    for document in (_FLIGHT, _PLACES, _DECIDERS, _TRAFFIC, _LONG_BODIES):
        simulate(build_scene(document, Path()))
    scene = build_scene(_SHOT, Path())
    _reach_animation_kernels(scene, simulate(scene))
    survey(scene)
    simulate(build_scene(_STAND_OFF, Path()))
    flags = np.ones(1, bool)
    plant_feet(np.zeros((1, 1, 2, 3)), np.zeros(1), np.ones((1, 1), bool), flags, flags, np.ones(1), 24.0)
    lag_twice(np.zeros((1, 1)), 1.0)
    links, numbers, pairs = np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 2), np.int64)
    table = LinkTable(
        links, numbers, numbers, flags, flags, links, numbers, numbers, pairs, np.zeros((0, 0, 0))
    )
    swing_links(
        table, np.zeros((0, 0, POINTS)), np.zeros((0, 0, RADIUS)), pairs, np.zeros((0, 3)), flags, 24.0
    )
    edges, keys = np.arange(2), np.zeros(1, np.uint64)
    balance_along(Paths(np.zeros((1, 3)), blurred(np.zeros(1), edges, 1), edges[:1], edges, keys, 24), 1)


def _reach_animation_kernels(scene: Scene, recording: Recording) -> None:
    """Animates a recording as rigs and as instances, on a skeleton of one joint."""
    poses, no_feet = np.ones((2, 1, 10)), np.zeros((2, 0, 4))
    skeleton = Skeleton([""], np.array([-1]), {}, poses, {}, np.eye(3)[None], no_feet, None, None)
    has_clips, characters = recording.character == 0, {"walker": AnimatedCharacter(skeleton)}
    next(animate(scene, recording, characters, np.flatnonzero(has_clips))).world_poses()
    lives, pose = lives_in(recording), np.zeros(recording.alive.size, np.int32)
    run_to_end(find_distinct_poses(scene, recording, has_clips, pose))
    position, heading = position_rows(recording, lives)[1], channel_rows(recording, lives, "heading")
    feet = PosedFeet(np.zeros((1, 1, 2, 3)), np.ones((1, 1), bool), np.ones(1, bool), np.zeros(1))
    rows, alike = (
        InstanceRows(position, heading, 0 * pose),
        Alternatives(np.zeros((1, 1), np.int64), np.ones((1, 1))),
    )
    list(hold_feet(rows, lives, recording.size[lives.agent], feet, alike, 1.0))
