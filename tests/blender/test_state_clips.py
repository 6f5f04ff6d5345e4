"""Lead-in, loop and lead-out, on the evaluated rig."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from support.blender import evaluated, go_to, rig_of
from support.brains import brain_from
from support.manual import first_example
from support.thinkers import states_of, visits

# Each clip slides the head along an axis of its own, from 0 to 1, and the loop back again.
# The pose then tells the clip and its phase.
AXES = {"raise": 0, "loop": 1, "lower": 2}


def marker_clip(name, axis, frames):
    action, curves = versions.new_action(name)
    for index in range(3):
        curve = curves.new('pose.bones["head"].location', index=index)
        values = (0, 1, 0) if axis == AXES["loop"] else (0, 1)
        for frame, value in zip(np.linspace(1, 1 + frames, len(values)), values, strict=True):
            curve.keyframe_points.insert(frame, value * (index == axis)).interpolation = "LINEAR"
    return action


@pytest.mark.many_cases
@pytest.mark.parametrize(("fps", "lengths"), [(24, (17, 11, 23)), (30, (41, 19, 14))])
def test_no_clip_of_the_manual_s_fan_is_cut_whatever_its_length(scene, human, fps, lengths):
    scene.render.fps, scene.frame_end = fps, 12 * fps
    clips = [
        marker_clip(f"Own {state}", AXES[state], frames) for state, frames in zip(AXES, lengths, strict=True)
    ]
    clips[0].name = "Clap In"
    api.add_character(human, state_clips={"clap/loop": clips[1], "lower": clips[2]})
    for clip, play in zip(clips, ("once", "loop", "once"), strict=True):
        api.set_clip(human, clip, play=play)
    fan = brain_from("fan", first_example("brains.md", "toml"))
    api.add_emitter([(x, 0) for x in range(6)], brain=fan, character=human, properties={"temper": 4})
    recording, rigs = api.bake(), list(map(rig_of, api.agents()))
    poses = []
    for frame in range(1, scene.frame_end + 1):
        go_to(frame)
        poses.append([evaluated(rig).pose.bones["head"].location[:] for rig in rigs])
    poses, checked = np.array(poses), 0
    for agent in range(6):
        first = 0
        for path, frames in visits(recording, agent)[:-1]:
            if (axis := AXES.get(path.rpartition("/")[2])) is not None:
                length, phase = lengths[axis], poses[first : first + frames + 1, agent, axis]
                assert abs(frames - length * round(frames / length)) <= 1
                if axis == AXES["loop"]:
                    assert max(phase[0], phase[-1]) < 2.2 / length < 0.8 < phase.max()
                else:
                    assert phase[0] < 1.1 / length
                    assert phase[-2:].max() > 1 - 2.1 / length
                checked += 1
            first += frames
    assert checked >= 18
    assert len({states_of(recording)[:, agent].tolist().index("clap/raise") for agent in range(6)}) > 2


def test_a_key_of_the_table_that_is_no_state_is_warned_of(emitter, human):
    api.add_character(human, state_clips={"wlak": bpy.data.actions["Run"]})
    (warning,) = api.check_brains()
    assert (str(warning).endswith('Did you mean "walk"?'), warning.is_error) == (True, False)
    api.bake()
