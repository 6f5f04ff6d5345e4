"""Sliders, entities and the world, from the sidebar's side."""

import sys

import addon_utils
import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from support.blender import all_data, go_to, places, save_and_reopen
from support.brains import brain_from
from support.manual import first_example
from support.thinkers import visits

FAN = """
[properties]
temper = { default = 0.3, range = [0, 1], note = "How fast" }
mood = { choices = ["calm", "angry"] }
home = { type = "entity" }
[state.watch]
brain = "inner"
transition = [{ to = "watch", when = "False", interrupt = true }]
[brain.inner]
properties = { loud = false }
state.s = {}
"""


@pytest.fixture
def sliders(scene):
    return api.add_emitter([(0, 0), (2, 0)], brain=brain_from("fan", FAN)).hanibal.emitter.properties


def born_with(*names):
    api.bake()
    return [api.inspect(0, 1).properties[name] for name in names]


def test_an_emitter_has_a_slider_for_each_property_of_its_brain_and_those_that_it_calls(sliders):
    assert {"temper", "mood", "home", "loud", "speed"} <= set(sliders.keys())
    shown = sliders["temper"].id_properties_ui("value").as_dict()
    assert (shown["soft_min"], shown["soft_max"], shown["description"]) == (0, 1, "How fast")
    sliders["temper"]["value"], sliders["mood"].choice, sliders["loud"].enabled = 7.0, "1", True
    sliders["home"].entity = api.add_entity(name="Hut")
    bpy.data.objects["Hut"].name = "Palace"
    refresh_after_edits()
    assert born_with("temper", "mood", "loud", "home") == [7, "angry", True, "Palace"]


def test_a_slider_follows_the_brain_s_default_until_it_is_moved(sliders, tmp_path):
    bpy.data.node_groups["fan"].properties["temper"]["value"] = 0.5
    assert born_with("temper") == [0.5]
    refresh_after_edits()
    assert sliders["temper"]["value"] == 0.5
    sliders["temper"]["value"] = 0.75
    save_and_reopen(tmp_path / "shot.blend")
    bpy.data.node_groups["fan"].properties["temper"]["value"] = 0.125
    refresh_after_edits()
    assert born_with("temper") == [0.75]


def test_a_value_for_a_property_that_has_gone_is_kept_and_reported(sliders):
    sliders["temper"]["value"] = 0.75
    declared = bpy.data.node_groups["fan"].properties["temper"]
    declared.name = "tempo"
    refresh_after_edits()
    with pytest.raises(api.HanibalError, match=r'Emitter "Emitter".*"temper".*Did you mean "tempo"'):
        api.bake()
    declared.name = "temper"
    refresh_after_edits()
    assert born_with("temper") == [0.75]
    assert "tempo" not in sliders


def test_catching_up_twice_changes_nothing_more(sliders):
    """Each change calls for another round, so anything else would never end."""
    sliders["home"].entity = api.add_entity(kind="influence")
    updates = []

    def note(scene, depsgraph):
        updates.extend(update.id.name for update in depsgraph.updates)

    refresh_after_edits()
    bpy.context.view_layer.update()
    bpy.app.handlers.depsgraph_update_post.append(note)
    try:
        refresh_after_edits()
        bpy.context.view_layer.update()
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(note)
    assert updates == []


def test_agents_claim_an_animated_entity_and_score_in_the_world(scene):
    scene.frame_end = 150
    ball = api.add_entity((6, 0, 0), {"kicks": 0}, groups=["balls"], name="Ball")
    ball.keyframe_insert("location", frame=1)
    ball.location.y = 3
    ball.keyframe_insert("location", frame=20)
    api.set_world({"score": 0, "clock": 0}, perform="clock += dt")
    dog = """
    [state.want]
    transition = [{ to = "fetch", when = 'claim(nearest("balls"))' }]
    [state.fetch]
    enter = ['"Ball".kicks += 1', "world.score += 10"]
    perform = 'arrive("Ball", 4)'
    """
    api.add_emitter([(0, y) for y in range(5)], brain=brain_from("dog", dog))
    api.bake()
    at_the_ball = np.linalg.norm(places(api.agents(), [150])[0] - [6, 3, 0], axis=1) < 0.3
    assert at_the_ball.tolist() == [api.inspect(agent, 100).state == "fetch" for agent in api.agents()]
    assert at_the_ball.sum() == 1
    assert api.inspect(0, 49).shared == pytest.approx({"Ball.kicks": 1, "world.score": 10, "world.clock": 2})


def test_an_entity_spawns_rigged_agents_which_remove_themselves(human):
    api.add_entity((3, 4, 0), perform='if every(1): spawn("Guests", position)')
    guest = brain_from("guest", '[state.s]\nperform = "if state_time > 0.5: remove()"')
    api.add_emitter(count=0, brain=guest, character=human, name="Guests")
    recording, agents = api.bake(), api.agents()
    assert len(agents) >= 4
    for frame in range(1, 101, 3):
        go_to(frame)
        assert [not agent.hide_render for agent in agents] == recording.alive[frame - 1].tolist()
    assert 12 <= recording.alive[:, 0].sum() <= 14
    np.testing.assert_allclose(places(agents, [100])[0], [[3, 4, 0]] * len(agents), atol=0.01)


def test_a_control_entity_s_sliders_reach_the_brains(scene):
    zone = api.add_entity(kind="influence").hanibal.entity
    felt = brain_from("b", """properties.felt = 0\nstate.s.perform = 'felt = influence("influence")'""")
    api.add_emitter([(0, 0), (0, 50)], brain=felt)
    zone.settings["strength"]["value"] = 3.0
    api.bake()
    assert [api.inspect(agent, 5).properties["felt"] for agent in (0, 1)] == [3, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.add_entity(kind="influenza"), 'Did you mean "influence"'),
        (lambda: api.add_entity(properties={"two words": 1}), "two words"),
        (lambda: api.set_world({"score": float("nan")}), "NaN"),
        (lambda: api.add_emitter([(0, 0)], "pedestrain"), 'Did you mean "pedestrian"'),
        (lambda: api.add_target(5), "a point is"),
        (lambda: api.add_entity(name=5), '"name" must be text'),
        (lambda: api.add_brain("wanderre"), 'Did you mean "wanderer"'),
        (lambda: api.add_emitter([(0, 0)], brain=7), "cannot be a brain"),
        (lambda: api.export_brain("pedestrian", "out.toml"), "cannot be a brain"),
        (lambda: api.import_brain("nowhere.toml"), "nowhere.toml"),
    ],
)
def test_a_bad_argument_makes_nothing(scene, call, message):
    data = all_data()
    with pytest.raises(api.HanibalError, match=message):
        call()
    assert (all_data(), len(scene.hanibal.world.properties)) == (data, 0)


def test_another_add_on_s_feature_set_counts_while_it_is_enabled(scene, tmp_path, monkeypatch):
    (tmp_path / "studio").mkdir()
    empty = 'bl_info = {"name": "Studio"}\ndef register(): pass\ndef unregister(): pass\n'
    (tmp_path / "studio" / "__init__.py").write_text(empty)
    (tmp_path / "studio" / "hanibal_features.py").write_text(first_example("feature-sets.md", "python"))
    monkeypatch.syspath_prepend(tmp_path)
    shy = '[state.a]\ntransition = [{ to = "b", when = "warmth(2) > 5" }]\n[state.b]\nperform = "back_off(1)"'
    api.add_emitter([(0, 0), (0, 9)], brain=brain_from("shy", shy))
    addon_utils.enable("studio", default_set=True)
    try:
        assert api.add_entity((1, 0, 0), kind="fire").hanibal.entity.settings["heat"].unit == "kW"
        recording = api.bake()
    finally:
        addon_utils.disable("studio", default_set=True)
        for name in ("studio", "studio.hanibal_features"):
            sys.modules.pop(name, None)
    assert [visits(recording, agent)[-1][0] for agent in (0, 1)] == ["b", "a"]
    assert places(api.agents(), [100])[0, 0, 0] < -3
    with pytest.raises(api.HanibalError, match='"fire"'):
        api.bake()


def test_a_moved_slider_stays_while_the_default_passes_it(sliders):
    sliders["temper"]["value"] = 0.5
    for default in (0.5, 0.75):
        bpy.data.node_groups["fan"].properties["temper"]["value"] = default
        refresh_after_edits()
    assert born_with("temper") == [0.5]


def test_a_default_entity_that_is_replaced_is_found_again(scene):
    door = api.add_entity(name="Door")
    api.add_emitter(
        [(0, 0)],
        brain=brain_from("b", 'properties.home = { type = "entity", default = "Door" }\nstate.s = {}'),
    )
    bpy.data.objects.remove(door)
    refresh_after_edits()
    with pytest.raises(api.HanibalError, match='names no entity: "Door"'):
        api.bake()
    api.add_entity(name="Door")
    assert born_with("home") == ["Door"]


def test_an_imported_scene_refers_to_its_own_entities_and_adds_its_world_s_code(scene, tmp_path):
    api.add_entity(name="Door")
    api.set_world({"high_score": 0}, perform="high_score += 10")
    shot = '[[emitter]]\nbrain = "idle"\npoints = [[0, 0]]\n'
    shot += '[world]\nperform = "score += 1"\nproperties.score = 0\n'
    shot += '[[entity]]\nname = "Door"\n[[entity]]\nname = "Sign"\n'
    shot += 'properties.to = { type = "entity", default = "Door" }'
    (tmp_path / "shot.toml").write_text(shot)
    assert ["Door.001" in note for note in api.import_scene(tmp_path / "shot.toml")] == [True]
    api.bake()
    assert api.inspect(0, 3).shared == {"world.high_score": 20, "world.score": 2, "Sign.to": "Door.001"}
