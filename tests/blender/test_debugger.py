import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.brain_editor.nodes.findings import findings
from hanibal.hanibal_addon.ui.brain_editor.editor_overlay import lit_nodes
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from support.blender import all_data, assert_plays_the_same, evaluated, go_to, save_and_reopen, what_plays
from support.brains import brain_from
from support.thinkers import states_of

FAN = """
[properties]
excitement = 0
temper = { min = 0.5, max = 1.5 }
[state.sit]
perform = "excitement += temper * dt"
transition = [{ to = "cheer", when = "excitement > 1" }, { to = "faint", when = "excitement > 9" }]
[state.cheer]
brain = "cheering"
transition = [{ to = "sit", do = "excitement = 0" }]
[state.faint]
[brain.cheering.state.shout]
transition = [{ to = "done", when = "wait(1)" }]
[brain.cheering.state.done]
stop = true
"""


@pytest.fixture
def recording(scene, human):
    """The second crowd comes late, so its agents have visibility keys as well."""
    scene.frame_start, scene.hanibal.record = 11, "excitement"
    fan = brain_from("fan", FAN)
    api.add_emitter([(x, 0) for x in range(4)], brain=fan, character=human, name="Early")
    api.add_emitter([(0, 3), (1, 3)], brain=fan, start_frame=20, name="Late")
    return api.bake()


def meshes_of(top):
    return [part for part in top.children_recursive if part.type == "MESH"]


def colours(frame):
    go_to(frame)
    found = [{evaluated(mesh).color[:3] for mesh in meshes_of(top)} for top in api.agents()]
    assert {len(own) for own in found} == {1}
    return [own.pop() for own in found]


def test_every_agent_can_be_looked_into_on_every_frame_after_reopening(recording, tmp_path):
    save_and_reopen(tmp_path / "shot.blend")
    for index, top in enumerate(api.agents()):
        seen = [api.inspect(meshes_of(top)[0], frame) for frame in range(11, 101)]
        alive = recording.alive[:, index]
        assert [each.alive for each in seen] == alive.tolist()
        assert [each.state for each in seen if each.alive] == states_of(recording)[alive, index].tolist()
        found = [each.properties["excitement"] for each in seen if each.alive]
        np.testing.assert_allclose(found, recording.properties["excitement"][alive, index], 1e-6)


def test_the_selected_agent_s_nodes_light_up_and_it_says_why_it_is_there(recording, scene):
    frame = 11 + states_of(recording)[:, 2].tolist().index("cheer/shout")
    bpy.context.view_layer.objects.active = meshes_of(api.agents()[2])[0]

    def lit():
        return {
            tree.name: [node.state_name for node in lit_nodes(bpy.context, tree)]
            for tree in bpy.data.node_groups
        }

    go_to(frame - 1)
    assert lit() == {"fan": ["sit"], "cheering": []}
    go_to(frame)
    assert lit() == {"fan": ["cheer"], "cheering": ["shout"]}
    (fired,) = api.inspect(2).fired
    assert (fired.frame, fired.state, fired.to, fired.when) == (frame, "sit", "cheer", ("excitement > 1",))
    assert 1 < fired.values["excitement"] < 1.07


def test_colours_follow_the_states_through_a_new_bake_and_come_off_without_trace(recording, scene):
    data, played, own = all_data(), what_plays(), colours(50)
    api.colour_agents("state")
    for _ in range(2):
        legend = {swatch.name: swatch.colour[:] for swatch in scene.hanibal.legend}
        assert len(set(legend.values())) == len(legend) == 2
        for frame in range(20, 101):
            assert colours(frame) == [legend[state] for state in states_of(recording)[frame - 11]]
        assert_plays_the_same(what_plays(), played)
        api.bake()
    api.colour_agents(None)
    assert (all_data(), colours(50)) == (data, own)
    assert_plays_the_same(what_plays(), played)


def test_colours_by_a_number_run_from_blue_to_red(recording):
    api.colour_agents("temper")
    tempers, shown = [api.inspect(agent, 50).properties["temper"] for agent in range(6)], colours(50)
    assert np.argmax(shown[np.argmin(tempers)]) == 2
    assert np.argmax(shown[np.argmax(tempers)]) == 0
    with pytest.raises(api.HanibalError, match='Did you mean "temper"'):
        api.colour_agents("tamper")
    assert colours(50) == shown


def test_a_graph_is_a_curve_of_the_recorded_values(recording):
    top, played, values = api.agents()[1], what_plays(), recording.properties["excitement"]
    (curve,) = api.graph(top, ["excitement"])
    np.testing.assert_allclose([curve.evaluate(frame) for frame in range(11, 101)], values[:, 1], atol=0.002)
    (curve,) = api.graph(top, ["excitement"], of_crowd=True)
    mean = np.ma.array(values, mask=~recording.alive).mean(axis=1)
    np.testing.assert_allclose([curve.evaluate(frame) for frame in range(11, 101)], mean, atol=0.002)
    assert_plays_the_same(what_plays(), played)
    assert api.graph(top, []) == []
    assert [key for key in top.keys() if "excitement" in key] == []  # noqa: SIM118


def test_the_sidebar_lists_what_no_agent_used(recording):
    refresh_after_edits()
    assert findings.unused == {("fan", "faint", None, None), ("fan", "sit", 2, "faint")}
    api.clear()
    refresh_after_edits()
    assert not findings.unused


def test_an_agent_kept_from_an_earlier_take_is_not_mistaken_for_its_successor(recording, scene):
    kept = api.agents()[0]
    scene.collection.objects.link(kept)
    scene.hanibal.seed = 2
    api.bake()
    with pytest.raises(api.HanibalError, match="no agent of the last bake"):
        api.inspect(kept)


def test_without_keeping_a_recording_the_debugger_says_so(recording, scene):
    scene.hanibal.use_debugger = False
    np.testing.assert_array_equal(api.bake().state, recording.state)
    assert not bpy.data.texts
    with pytest.raises(api.HanibalError, match="Keep for Debugger"):
        api.inspect(0)


def test_an_agent_of_a_replaced_bake_and_a_property_of_the_artist_s_own_are_refused(recording):
    top = api.agents()[0]
    top["temper"] = 42
    with pytest.raises(api.HanibalError, match='"temper" of your own'):
        api.graph(top, ["temper"])
    assert top["temper"] == 42
    api.bake(discard_edits=True)
    with pytest.raises(api.HanibalError, match="has been removed"):
        api.inspect(top)
