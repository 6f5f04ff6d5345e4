"""The shipped clip library is what its scripts give."""

import importlib

import numpy as np

from hanibal.hanibal_addon.characters.clips import ALIAS_WORDS
from hanibal.sim_core.animation.retargeting.library import read_library
from hanibal.sim_core.base import quaternions
from support import CHECKOUT


def test_the_file_has_the_scripts_clips_and_some_poses_of_each(monkeypatch):
    """If this fails, run `make library`."""
    monkeypatch.syspath_prepend(CHECKOUT / "sample_blends")
    export = importlib.import_module("builders.library.export")
    clips, shipped = list(importlib.import_module("builders.library.clips").all_clips()), read_library()
    assert {clip.name: clip.samples for clip in clips} == {
        name: len(clip.hips) for name, clip in shipped.clips.items()
    }
    np.testing.assert_allclose(export.library_of([]).skin, shipped.skin, atol=1e-5)
    for clip in clips:
        samples, stored = list(range(0, clip.samples, 13)), shipped.clips[clip.name]
        built = export.sampled(clip, samples)
        assert built[2:] == stored[2:]
        assert np.abs(built.hips - stored.hips[samples]).max() < 5e-4, clip.name
        assert np.abs(quaternions.dot(built.rotations, stored.rotations[samples])).min() > 1 - 2e-5, clip.name


def test_it_answers_to_every_common_word_for_a_person_s_clip():
    names = {each.casefold() for name, clip in read_library().clips.items() for each in (name, *clip.aliases)}
    assert set(ALIAS_WORDS) - names == {"fly", "swim"}
