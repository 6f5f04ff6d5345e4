"""The sidebar's list of problems, and names that follow a renaming so that none arises."""

import bpy
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.ui import handlers
from hanibal.hanibal_addon.ui.common.jobs import status
from hanibal.hanibal_addon.ui.common.problems import listed
from support.blender import add_cube, add_mesh

ops = bpy.ops.hanibal
AWKWARD = 'The "big" wall.001'


def after_baking():
    """As the button leaves it."""
    try:
        api.bake()
        status.problem = ""
    except api.HanibalError as error:
        status.problem = "" if bpy.context.scene.hanibal.check.findings else str(error)
    handlers.refresh_after_edits()
    return listed


def no_goal(emitter):
    emitter.hanibal.emitter.goal = None
    return emitter


def bad_value(emitter):
    handlers.refresh_after_edits()
    emitter.hanibal.emitter.properties["radius"]["value"] = -1.0
    return emitter


def no_character(emitter):
    bpy.data.objects["Man"].hanibal.role = "NONE"
    return emitter


def empty_obstacle(emitter):
    add_cube((9, 9, 0)).name = "The "
    bpy.data.objects["The "].hanibal.role = "OBSTACLE"
    return api.add_obstacle(add_mesh(AWKWARD, []))


def unknown_bone(emitter):
    bpy.data.objects["Man"].hanibal.character.head = "Skull"
    return bpy.data.objects["Man"]


def entity_s_code(emitter):
    ball = api.add_entity(name="Ball")
    ball.hanibal.entity.perform.new_line = "hieght = 1 +"
    return ball


def no_room(emitter):
    emitter.hanibal.emitter.count = 900
    return emitter


def no_route(emitter):
    api.add_obstacle(add_cube((4, 0, 1), scale=(1.5, 1.5, 1)))
    api.check_routes()
    return bpy.data.objects["East"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "spoil",
    [no_goal, bad_value, no_character, empty_obstacle, unknown_bone, entity_s_code, no_room, no_route],
)
def test_a_fault_is_listed_once_with_a_button_that_selects_its_object(emitter, scene, spoil):
    scene.frame_end = 2
    culprit = spoil(emitter)
    (problem,) = after_baking()
    bpy.context.view_layer.objects.active = None
    ops.select_at_fault(name=problem.object)
    assert bpy.context.selected_objects == [bpy.context.active_object] == [culprit]


def test_a_fault_in_a_brain_leads_to_its_node_and_goes_once_it_is_mended(emitter):
    brain = emitter.hanibal.emitter.brain = api.add_brain("wanderer")
    pause = next(node for node in brain.nodes if node.core_names() == ["pause"])
    pause.leave.new_line = "sped = 1"
    (problem,) = after_baking()
    ops.show_state(brain=problem.brain, state=problem.node)
    assert brain.nodes.active == pause
    pause.leave.lines.clear()
    handlers.refresh_after_edits()
    assert listed == []


def test_faults_of_markers_and_fixes_lead_to_them(scene):
    scene.frame_end = 2
    api.add_emitter([(0, 0)], "idle", name="One")
    api.add_fix("One 0001", delay=1)
    api.add_fix("One 0009", hide=True)
    with pytest.warns(match="One 0009"):
        (problem,) = after_baking()
    ops.show_fix(index=problem.fix)
    assert (scene.hanibal.active_fix, problem.is_error) == (1, False)
    scene.timeline_markers.new("Cut", frame=1)
    api.add_event(2, "speed = 1", group="One", name="Hurry")
    scene.timeline_markers["Hurry"].hanibal.code.lines[0].text = "speed = +"
    scene.hanibal.active_cue = 0
    ops.show_cue(index=after_baking()[0].cue)
    assert (scene.hanibal.active_cue, scene.frame_current) == (1, 2)


def test_priorities_follow_a_renamed_behaviour(scene):
    brain = api.add_brain(kind="fuzzy")
    rest, roam = (
        next(node for node in brain.nodes if node.core_names() == [name]) for name in ("rest", "roam")
    )
    roam.priority = 'priority(\'rest\') + priority( "rest") * priority("rest")'
    rest.state_name = "roam"
    rest.state_name = 'lie "low"'
    assert roam.priority.count(r'priority("lie \"low\"")') == 3
    assert [str(problem) for problem in api.check_brains() if problem.is_error] == []
