"""The keys of a character's own side steps, starts, stops and turns in a scene file."""

import pytest

from hanibal.sim_core.base.errors import HanibalError
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.shots import scene_of

CLIPS = {
    "Back": {"duration": 1, "travel": [0, 0.8], "direction": 180, "passing": 0.2},
    "Go": {"duration": 2, "once": True, "path": [[0, 0, 0], [1.5, 0, 0]], "phases": [0.1, 0.6]},
}


def scene_with(**keys):
    character = {"clip": CLIPS, "back_step": "Back", "start": {"Go": 2}, "leg_length": 0.8, **keys}
    return scene_of(character={"p": character}, emitter=[{"brain": "idle", "count": 0}])


def test_they_are_written_as_they_were_read():
    written = scene_document(scene_with())["character"]["p"]
    assert (written["back_step"], written["start"], written["leg_length"]) == ("Back", {"Go": 2}, 0.8)
    assert written["clip"] == CLIPS


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"side_step": "Go"}, '"side_step" names "Go", which is no gait'),
        ({"turn": "Back"}, '"turn" names "Back", which needs a "path"'),
        ({"stop": "Halt"}, '"stop" names no clip'),
        ({"clip": CLIPS | {"Odd": {"duration": 1, "phases": [0.5]}}}, '"phases" must be two shares'),
    ],
)
def test_a_clip_that_cannot_serve_is_refused(keys, message):
    with pytest.raises(HanibalError, match=message):
        scene_with(**keys)
