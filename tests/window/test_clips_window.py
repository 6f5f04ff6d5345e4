"""Bone Slots and Clip Library in a Blender window. Screenshots go to build/window/."""


def test_a_slot_is_corrected_and_a_clip_is_found_previewed_and_added(watch):
    assert watch("clips_artist.py") == {
        "head": "neck",
        "stopped": True,
        "files": ["people.blend"],
        "skipped": ["broken.fbx"],
        "moves": True,
        "goes_on": 1,
        "restored": True,
        "added": True,
    }
