"""Obstacles and targets that scale, tilt, deform or vanish, in scene files."""

import numpy as np
import pytest

from hanibal import sim_core
from support.creatures import block, creature, flown
from support.shots import box, run, scene_of, target, walkers

UNCHANGED = np.eye(3).tolist()
SLAB = block((3, -30, 0), (3.2, 30, 30))
FLAT = block((3, -30, 0), (3.2, 30, 0.01))
RAISED = {"frames": [1, 12], "position": [[3, 0, 0]] * 2, "axes": [UNCHANGED, np.diag([1, 1, 3000]).tolist()]}
SHUTTERS = {
    "axes": FLAT | {"track": RAISED},
    "change": FLAT | {"change": [{"frame": 1}, {"frame": 12, **SLAB}]},
    "hidden": SLAB | {"hidden": [[-20, 11]]},
    "wall": {
        "wall": [[3, 29], [3, 30]],
        "change": [{"frame": 1}, {"frame": 12, "wall": [[3, -30], [3, 30]]}],
    },
}


@pytest.mark.parametrize("name", list(SHUTTERS))
def test_a_shutter_stops_walkers_and_fliers_and_survives_saving(name, tmp_path):
    crowd = walkers(polygon=box(-1, -2, 1, 2), count=10)
    scene = scene_of(frames=120, emitter=[crowd], target=[target(8, 0)], obstacle=[SHUTTERS[name]])
    walked = sim_core.simulate(scene).position
    assert walked[..., 0].max() < 3
    sim_core.save_scene(scene, tmp_path / "shot.toml")
    assert (sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml")).position == walked).all()

    bird, start = creature("seek(vector(20, 0, 5), 9)"), [[-6, 0, 5], [-6, 2, 6]]
    assert flown(bird, start, 60).position[-1, :, 0].min() > 4
    assert flown(bird, start, 60, obstacle=[SHUTTERS[name]]).position[..., 0].max() < 3


@pytest.mark.parametrize("name", list(SHUTTERS))
def test_a_shutter_blocks_sight_once_it_has_shut(name):
    watcher = creature("got = sees(vector(6, 0, 1.5))", "walker", ["sight"], got=True)
    sees = flown(watcher, [[0, 0, 0]], 30, obstacle=[SHUTTERS[name]], preroll=0.5).properties["got"][:, 0]
    assert sees[0] and not sees[14:].any()


def test_a_fast_wall_pushes_those_whom_it_meets_and_leaves_nobody_behind():
    piston = block(
        (-2, -30, 0), (-1, 30, 3), change=[{"frame": 5}, {"frame": 25, **block((-2, -30, 0), (6, 30, 3))}]
    )
    standing = {"brain": "idle", "polygon": box(0, -2, 4, 2), "count": 12}
    assert run(frames=40, emitter=[standing], obstacle=[piston]).position[-1, :, 0].min() > 6


@pytest.mark.many_cases
@pytest.mark.parametrize("has_next", [False, True])
@pytest.mark.parametrize(
    "opening",
    [
        {"opens": 150},
        {"hidden": [[150, 999]]},
        {"change": [{"frame": 145}, {"frame": 155, **block((3, 1.9, 0), (3.2, 2, 3))}]},
    ],
)
def test_all_who_wait_at_a_door_go_on_to_their_target_when_it_opens(opening, has_next):
    walls = [{"wall": [[3, 2], [-3, 2], [-3, -2], [3, -2]]}, block((3, -2, 0), (3.2, 2, 3), **opening)]
    crowd = walkers(polygon=box(-2.5, -1.5, 1, 1.5), count=20)
    targets = [target(9, 0, **({"next": "back", "wait": 0.5} if has_next else {})), target(-1, 0, "back")]
    x = run(frames=400, emitter=[crowd], target=targets, obstacle=walls).position[..., 0]
    assert x[:145].max() < 3 and x.max(axis=0).min() > 5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"change": [{"frame": 5}, {"frame": 5}]}, "must rise"),
        ({"change": [{"frame": 5, "wall": [[0, 0], [1, 1]]}]}, "wall"),
        ({"change": [{"frame": 5, "mesh": {"vertices": [[0, 0, 0]]}}]}, "8 vertices"),
        ({"change": [{"frame": 5, "mesh": 3}]}, "mesh"),
        ({"change": [{}]}, "frame"),
        ({"change": 4}, "change"),
        ({"hidden": [1, 5]}, "first and last"),
        ({"hidden": [[5, 1]]}, "in order"),
        ({"track": RAISED | {"axes": [UNCHANGED]}}, "three for each frame"),
    ],
)
def test_bad_changes_are_refused_by_name(keys, message):
    with pytest.raises(sim_core.HanibalError, match=f"Gate.*{message}"):
        scene_of(emitter=[{"brain": "idle", "points": [[0, 0]]}], obstacle=[SLAB | keys | {"name": "Gate"}])
