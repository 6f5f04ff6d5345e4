"""Writes the objects that play a proxy: instances with few poses, which draw nothing outside the viewport."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from bpy.types import ID, Object, Scene

from ....sim_core.recording.recording import Recording
from ...blender.bake_marks import mark_baked
from ...blender.crowd_objects import crowd_layers
from ...blender.hidden_data import mark_hidden_data
from ...blender.node_builder import NodeBuilder
from ...blender.progress import Progress
from ...exchange.read.scene import Shot
from ..instances.instance_cache_writer import InstanceCacheWriter

PLAYER_NAME = "Crowd proxy"
_POSE_MEMORY = 256e6  # bytes
# A pose takes about as long to make as an agent, so a larger crowd can afford more of them.
_AGENTS_PER_POSE, _FEWEST_POSES, _MOST_POSES = 8, 32, 120
# Each pair is a modifier's setting for renders, and the one for the viewport.
_SETTINGS = (("show_render", "show_viewport"), ("render_levels", "levels"), ("render_steps", "steps"))


def write_players(
    scene: Scene, shot: Shot, recording: Recording, created: list[ID]
) -> Generator[Progress, None, list[Object]]:
    """Returns new objects that play all the agents of a recording, the main one first."""
    writer = InstanceCacheWriter(shot, recording, scene, created)
    agents = len(recording.character) // len(np.unique(recording.character))
    poses = min(max(agents // _AGENTS_PER_POSE, _FEWEST_POSES), _MOST_POSES)
    with _viewport_settings(part for template in shot.templates.values() for part in template.parts):
        yield from writer.add_characters(np.ones(len(recording.emitter), bool), _POSE_MEMORY, poses)
    yield Progress("Making the proxy", 1)
    main = writer.finish(PLAYER_NAME)
    players = [main, *crowd_layers(main)]
    for player in players:
        mark_baked(mark_hidden_data(player, []))
        player.hide_render = True
        player.lock_location = player.lock_rotation = player.lock_scale = (True, True, True)
        # Blender's Alembic exporter also evaluates what is hidden from renders.
        tree = NodeBuilder("Hanibal nothing", created)
        tree.finish_as_modifier(player, tree.output("GeometryNodeJoinGeometry"))
        player.modifiers[0].show_render = player.modifiers[1].show_viewport = False
    return players


@contextmanager
def _viewport_settings(parts: Iterable[Object]) -> Iterator[None]:
    """Meanwhile gives the parts' modifiers their viewport settings for renders, in which poses are taken."""
    with ExitStack() as restoring:
        for modifier in (modifier for part in parts for modifier in part.modifiers):
            for render, viewport in _SETTINGS:
                if hasattr(modifier, render) and getattr(modifier, render) != getattr(modifier, viewport):
                    restoring.callback(setattr, modifier, render, getattr(modifier, render))
                    setattr(modifier, render, getattr(modifier, viewport))
        yield
