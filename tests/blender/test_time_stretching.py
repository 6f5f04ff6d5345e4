"""Under Time Stretching the crowd keeps in step with the set to the end, in every output."""

import csv

import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support import usd
from support.blender import go_to, places
from support.doors import linked
from support.instances import bodies_on
from support.shots import STEADY

SHOWN = [2, 30, 62, 90, 120]


@pytest.fixture(params=[50, 200])
def stretch(scene, request):
    scene.frame_end, scene.render.frame_map_new = 120, request.param
    return request.param / 100


@pytest.fixture
def float_(stretch):
    """Part of the set, which moves east at the walker's speed."""
    obj = linked("Float")
    obj.driver_add("location", 0).driver.expression = "(frame - 1) / 24"
    api.add_emitter([(0, 0)], goal=api.add_target((50, 0, 0)), properties={"speed": 1} | STEADY, heading=0)
    return obj


def assert_in_step(walked, float_):
    """The walker loses a little as it sets off, and nothing after that."""
    lag = places([float_], SHOWN)[:, 0, 0] - walked
    assert np.ptp(lag[1:]) < 0.15 and np.abs(lag).max() < 0.7


def middles(bodies):
    return np.array([(each[0][:, 0].min() + each[0][:, 0].max()) / 2 for each in bodies])


def test_rigs_and_their_exports(float_, tmp_path):
    api.bake(output="RIGS")
    walked = places(api.agents(), SHOWN)[:, 0, 0]
    assert_in_step(walked, float_)
    api.export_usd(tmp_path / "crowd.usdc")
    assert usd.assert_same_crowd(tmp_path / "crowd.usdc", api.agents(), SHOWN, metres=2e-3)
    stage = usd.opened(tmp_path / "crowd.usdc")
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (1, 120)
    api.export_csv(tmp_path / "crowd.csv")
    rows = {
        int(row["frame"]): row for row in csv.DictReader((tmp_path / "crowd.csv").read_text().splitlines())
    }
    np.testing.assert_allclose([float(rows[frame]["x"]) for frame in SHOWN], walked, atol=0.01)


def test_instances_and_their_export(float_, tmp_path):
    api.bake(output="INSTANCES")
    walked = middles(bodies_on(frame, api.instances()) for frame in SHOWN)
    assert_in_step(walked, float_)
    api.export_usd(tmp_path / "crowd.usdc")
    stage = usd.opened(tmp_path / "crowd.usdc")
    np.testing.assert_allclose(middles(usd.bodies_in(stage, frame) for frame in SHOWN), walked, atol=0.01)


def test_an_event_happens_as_its_marker_is_passed_and_the_debugger_shows_it(float_, stretch):
    marker = api.add_event(round(100 / stretch), "remove()", group="agents")
    api.bake(output="RIGS")
    top = api.agents()[0]
    for frame, is_there in ((96, True), (104, False)):
        go_to(frame)
        assert (float_.matrix_world.translation.x * 24 + 1 < marker.frame) == is_there
        assert any(not part.hide_render for part in top.children if part.type == "MESH") == is_there
        assert api.inspect(0).alive == is_there
