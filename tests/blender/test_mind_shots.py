"""Baking and debugging goal and fuzzy brains, and the environment that changes round them."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.job import last_warnings
from hanibal.hanibal_addon.blender import versions
from hanibal.hanibal_addon.tools.live import LiveControls, live_steps
from hanibal.hanibal_addon.ui.brain_editor.editor_overlay import lit_nodes
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from support.blender import go_to, save_and_reopen
from support.brains import brain_from, doing
from support.directing import select
from support.mind_trees import EVERY_BEHAVIOUR, EVERY_GOAL

CROWDED = """
policy = "until_achieved"
queue = 1
rule = [{ goal = "wander" }, { goal = "idle", priority = 0 }]
"""
PATH = """
frames = 60
record = ["seen"]
brain.watcher = { properties = { seen = [0, 0, 0] }, state.s.perform = 'seen = entity("Torch").position' }
emitter = [{ brain = "watcher", points = [[0, 9]] }]

[[entity]]
name = "Torch"
track = { path = [[0, 0], [2, 0], [2, 1]], speed = 4, acceleration = 8, start = 5, cyclic = true }
"""


def watched(scene, code):
    """What an agent makes of it on each frame."""
    scene.hanibal.record = "seen"
    api.add_emitter([(0, 9)], brain=doing(f"seen = {code}", seen=0))
    return api.preview().properties["seen"][:, 0]


def test_the_debugger_lights_the_rule_goal_behaviour_and_step_after_reopening(scene, tmp_path):
    scene.frame_end = 90
    api.add_emitter([(0, 0)], api.add_brain(kind="goals"), properties={"tiredness": 5.5}, name="A")
    api.add_emitter([(9, 0)], brain_from("mind", EVERY_BEHAVIOUR), name="B")
    recording = api.bake()
    save_and_reopen(tmp_path / "minds.blend")
    for agent, state, brain, lit in (
        (0, "rest", "Brain", {"rest", "rule 2"}),
        (1, "feed/eat", "mind", {"feed", "feed/eat"}),
    ):
        go_to(int(np.flatnonzero(recording.state[:, agent] == recording.state_names.index(state))[1]) + 1)
        select(api.agents()[agent])
        nodes = lit_nodes(bpy.context, bpy.data.node_groups[brain])
        assert {node.core_names()[0] for node in nodes} == lit
    assert api.inspect(1).reasoning[0].behaviours[0].name == "feed"


def test_an_overflow_warns_on_each_bake_and_stays_until_it_is_mended(scene, tmp_path):
    scene.frame_end = 5
    api.add_emitter([(0, 0)], brain_from("Crowded", CROWDED))
    for run in (api.preview, api.bake):  # The second simulates nothing.
        with pytest.warns(UserWarning, match='Brain "Crowded".* first happened on frame 1'):
            run()
    save_and_reopen(tmp_path / "full.blend")
    assert len(last_warnings(bpy.context.scene)) == 1
    bpy.data.node_groups["Crowded"].queue = 2
    api.bake()
    assert last_warnings(bpy.context.scene) == []


def test_live_pauses_steps_and_fast_forwards(scene):
    api.add_emitter([(0, 0)], "wanderer")
    wheel = LiveControls(is_paused=True)
    steps = live_steps(scene, None, wheel, is_interactive=False)

    def after(turns):
        progress = [next(steps) for _ in range(turns)][-1]
        return scene.frame_current, progress.label, progress.is_waiting

    assert after(30) == (1, "Paused", True)
    wheel.steps = 2
    assert after(30) == (3, "Paused", True)
    wheel.is_paused, wheel.is_fast = False, True
    assert after(10) == (13, "Fast-forward", False)
    wheel.is_paused = wheel.is_done = True
    assert list(steps) == []


def test_goal_properties_and_genes_are_sliders_of_the_emitter_and_can_be_keyed(scene):
    scene.frame_end, scene.hanibal.record = 12, "claim_order, warmth"
    emitter = api.add_emitter([(0, 0)], brain_from("mind", EVERY_GOAL), properties={"warmth": 7})
    shown = {row.name for row in emitter.hanibal.emitter.properties if row.is_exposed}
    assert shown >= {"goal_reach", "fight_time", "prowess", "claim_order", "warmth", "home"}
    assert shown.isdisjoint({"target", "goal_speed"})
    for frame, order in ((1, 0), (6, -3)):
        api.set_key(emitter, "claim_order", frame, order)
    recorded = api.preview().properties
    assert (recorded["claim_order"][[0, -1], 0].tolist(), recorded["warmth"][0, 0]) == ([0, -3], 7)


def test_seasons_are_added_and_set_from_the_sidebar(scene):
    scene.frame_end = 10
    bpy.ops.hanibal.add_entity(kind="seasons")
    refresh_after_edits()
    settings = bpy.context.active_object.hanibal.entity.settings
    settings["season"].choice, settings["winter"]["value"][0] = "3", -12.5
    assert watched(scene, 'entity("Seasons").temperature')[-1] == -12.5


def test_a_path_is_imported_as_keys_and_bakes_the_same(scene, tmp_path):
    (path := tmp_path / "torch.toml").write_text(PATH, encoding="utf-8")
    api.import_scene(path)
    expected = sim_core.simulate(sim_core.load_scene(path)).properties["seen"]
    assert bpy.data.objects["Torch"].parent.animation_data.action
    assert np.ptp(expected[..., 0]) > 1.9
    assert np.allclose(api.preview().properties["seen"], expected, atol=2e-3)


@pytest.mark.parametrize("way", ["FOLLOW_PATH", "CYCLES"])
def test_brains_see_an_object_where_a_constraint_or_a_modifier_has_it(scene, way):
    scene.frame_end, torch = 40, api.add_entity(name="Torch")
    if way == "FOLLOW_PATH":
        bpy.ops.curve.primitive_bezier_circle_add(radius=3)
        circle, follow = bpy.context.active_object, torch.constraints.new(way)
        follow.target, circle.data.use_path, circle.data.path_duration = circle, True, 20
        keyed, path, index = circle.data, "eval_time", -1
    else:
        keyed, path, index = torch, "location", 0
    for frame, value in ((1, 0), (11, 5)):
        setattr(keyed, path, (value, 0, 0) if index == 0 else value)
        keyed.keyframe_insert(path, index=index, frame=frame)
    versions.curves_by_slot(keyed.animation_data.action)[0][1][0].modifiers.new("CYCLES")
    seen, shown = watched(scene, 'entity("Torch").position.x'), []
    for frame in (6, 26, 28):
        go_to(frame)
        shown.append(torch.matrix_world.translation.x)
    # An agent's property is from the tick before the frame.
    assert np.allclose(seen[[5, 25, 27]], shown, atol=0.8)
    assert np.ptp(seen[20:]) > 2.5
