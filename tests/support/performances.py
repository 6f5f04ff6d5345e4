"""Recordings with made-up clips and phases, and what the core makes of them."""

import dataclasses

import numpy as np

from hanibal.sim_core.animation.performance.animate import AnimatedCharacter, animate
from hanibal.sim_core.animation.playback.transitions import with_transitions
from hanibal.sim_core.animation.posing.skeleton import Skeleton
from hanibal.sim_core.recording.splicing import motion_of, with_motion
from hanibal.sim_core.simulation.simulation import simulate
from support.shots import scene_of

OUT_OF_SHOT = -2


def sliding_skeleton(tracks=None, masks=None):
    """Two free joints. Each clip slides them along X, through the values that `tracks` has for it."""
    tracks = tracks or {"": [0, 0]}
    poses = np.tile([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1], (sum(map(len, tracks.values())), 2, 1))
    poses[..., 0] = np.concatenate(list(tracks.values()))[:, None]
    bounds = np.cumsum([0, *map(len, tracks.values())])
    spans = {name: (bounds[index], bounds[index + 1] - 1) for index, name in enumerate(tracks)}
    masks = {name: np.array(mask) for name, mask in (masks or {}).items()}
    axes, no_feet = np.tile(np.eye(3), (2, 1, 1)), np.zeros((len(poses), 0, 4))
    return Skeleton(["left", "right"], np.array([-1, -1]), spans, poses, masks, axes, no_feet, None, None)


def performances_of(scene, recording, skeleton=None):
    characters = dict.fromkeys(scene.characters, AnimatedCharacter(skeleton or sliding_skeleton()))
    return list(animate(scene, recording, characters, np.arange(len(recording.emitter))))


def made_up_shot(clips, clip, phase, fps=24, speed=0.0, **channels):
    """Returns a scene and a recording in which one agent plays these indices into `clips`, by frame."""
    emitter = {"brain": "b", "points": [[0, 0]], "heading": 0, "character": "p"}
    tables = {"brain": {"b": {"state": {"s": {}}}}, "character": {"p": {"clip": clips}}}
    scene = scene_of(frames=len(clip), fps=fps, emitter=[emitter], **tables)
    recording = dataclasses.replace(simulate(scene), clip_names=tuple(clips))
    motion = motion_of(recording)
    motion.alive[:, 0] = np.not_equal(clip, OUT_OF_SHOT)
    motion.position[:, 0, 0] = np.arange(len(clip)) * speed / fps
    for name, values in {"clip": np.maximum(clip, -1), "phase": phase, **channels}.items():
        getattr(motion, name)[:, 0] = values
    return scene, with_transitions(scene, with_motion(recording, np.array([0]), motion))
