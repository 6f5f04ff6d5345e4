"""Simulates one agent's fall after the shot, alone on its set, with the ticks of any other simulation.

Those who lie in the finished recording are obstacles to it, and nothing that it does can change them.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..agents.agents import concatenate_agents
from ..agents.fall_columns import Fall
from ..agents.heights import STAND_IN_HEIGHT
from ..animation.playback.imposed import SEAT, Stage
from ..animation.playback.rides import POSE, SEAT_POINTS, WEIGHT
from ..animation.playback.seats import SEAT_HEIGHT
from ..animation.ragdolls.changes import with_drawn_props
from ..animation.ragdolls.part_poses import part_origins
from ..animation.ragdolls.standard import ragdoll_of
from ..base.arrays import Floats
from ..base.cache import separate_cache
from ..base.clock import DT
from ..base.columns import NONE, property_column
from ..base.values import Range, Type
from ..base.vectors import rotate_z, xy_lengths
from ..environment.geometry.deck_frames import deck_of, headings_in_world, in_world
from ..falling.blows import knock_down
from ..ragdolls.states import Pose
from ..scene.model import Scene
from ..scene.moving_ground import moving_ground_names
from ..scene_file.read_scene import read_scene
from ..world.world import World
from .compiled_scene import compile_scene
from .fixes.fall_orders import FallOrder, LoneFall
from .fixes.fixes import look_keys
from .tick import Ticker

_FALLING = "falling"
_BRAIN = {
    "start": _FALLING,
    "properties": {"_aim": [0, 0, 0], "_pace": 0.0},
    "state": {
        _FALLING: {"enter": "fall_for(0)", "transition": [{"to": "returning", "when": "is_down(self)"}]},
        "returning": {"perform": "walk_to(_aim, _pace)"},
    },
}
_AIM, _PACE = property_column("_aim", Type.VECTOR), property_column("_pace", Type.NUMBER)
_LOOKING_BACK, _MERGING = 15.0, 3.0  # metres of its route: among which it picks, and by which it aims ahead
_BACK_ON_ROUTE = 0.25  # metres
_USUAL_PACE, _SLOWEST = 1.2, 0.5  # metres a second
_LONGEST_WAY_BACK = 60.0  # seconds
_SETTLING = 1.0  # seconds for which one who has nowhere to go is still simulated
_REACH = 30.0  # metres within which a body that lies may be in the way


def fall_alone(scene: Scene, order: FallOrder) -> LoneFall:
    """Returns an agent's fall, its getting up, and its way back to its route."""
    with separate_cache(), np.errstate(all="ignore"):
        ticker = _LoneTicker(scene, order)
        while (
            ticker.recorder.frames_done < order.recording.frames - order.blow.frame and not ticker.is_over()
        ):
            ticker.run()
        return ticker.result()


def _scene_of(scene: Scene, order: FallOrder) -> Scene:
    """Returns the shot from the blow on, with its set and an emitter for the agent, and nothing else."""
    recording, agent, frame = order.recording, order.agent, order.blow.frame
    old = scene.emitters[recording.emitter[agent]]
    blank = read_scene(
        {"brain": {"lone": _BRAIN}, "emitter": [{"name": "lone", "brain": "lone", "count": 0}]}, Path()
    )
    characters = {}
    if (index := recording.character[agent]) != NONE:
        character, size = scene.characters[recording.character_names[index]], float(recording.size[agent])
        clip = order.motion.clip[frame]
        playing = {} if clip == NONE else {_FALLING: {recording.clip_names[clip]: 1.0}}
        state_clips = {**character.state_clips, "returning": {}, **playing}
        look = int(look_keys(scene, recording)[agent])
        ragdoll = character.ragdoll and with_drawn_props(character.ragdoll, look)
        characters[character.name] = replace(
            character, size=Range(size, size), state_clips=state_clips, ragdoll=ragdoll
        )
    groups = (*old.groups, str(old.rides)) if old.is_paired else old.groups
    emitter = replace(
        blank.emitters[0], name=old.name, groups=groups, characters=dict.fromkeys(characters, 1.0)
    )
    return replace(
        blank,
        **{name: getattr(scene, name) for name in ("fps", "grounds", "walking", "areas", "escalators")},
        first_frame=scene.first_frame + frame,
        frames=recording.frames - frame,
        obstacles=scene.obstacles,
        emitters=(emitter,),
        characters=characters,
    )


class _LoneTicker(Ticker):
    """Runs a shot whose one agent starts as it was recorded, and is knocked down in the first tick."""

    def __init__(self, scene: Scene, order: FallOrder) -> None:
        compiled = compile_scene(_scene_of(scene, order))
        super().__init__(compiled, World(compiled.entity_index), debug=False)
        self._order, self._way_back, self._idle_since = order, order.route[:0], 0.0
        self._is_set_still = not moving_ground_names(scene) and all(each.is_fixed for each in scene.obstacles)
        self._shot, self._has_returned = scene, False

    def is_over(self) -> bool:
        """Returns whether the agent is back on its route, is gone, or will stay as it is."""
        world, agents = self._world, self._world.agents
        if not len(agents):  # It is yet to be born, or has fallen off the set. A frame must then show that.
            return world.time > self._idle_since + _SETTLING + 1 / world.scene.fps
        stage, waited = agents.fall_stage[0], world.time - self._idle_since
        is_settled = stage == Fall.LYING and np.isinf(agents.down_for[0])
        if stage == Fall.UP and len(self._way_back):
            gaps = np.linalg.norm(self._way_back - agents.position[0], axis=1)
            self._has_returned = bool(gaps.min() < _BACK_ON_ROUTE) and waited > DT
            return self._has_returned or (waited > _LONGEST_WAY_BACK + _SETTLING and self._is_set_still)
        if not is_settled and stage != Fall.UP:
            self._idle_since = world.time
        return self._is_set_still and waited > _SETTLING

    def result(self) -> LoneFall:
        assert self.falls
        recording = self.recorder.recording(self._world, (), None)
        return LoneFall(recording, self._has_returned, next(iter(self.falls.bodies.reasons.values()), ""))

    def _add_newborn(self, world: World) -> None:
        if not world.tick:
            recording, agent, motion, blow, _ = self._order
            own = (
                recording.birth_number[[agent]],
                world.entity_index.first_agents[-1:],
                recording.random_keys[[agent]],
            )
            newborn = world.agent_sources[0].new_agents(*own, motion.position[[blow.frame]], 0.0)
            newborn.size[:] = recording.size[agent]
            world.spawned, world.spawned_keys = newborn.emitter.copy(), newborn.key.copy()
            world.agents = concatenate_agents([world.agents, newborn])

    def _choose_states(self, world: World) -> None:
        super()._choose_states(world)
        if not world.tick:
            self._knock_down(world)
            self._lay_down_others(world)
        elif (world.agents.fall_stage == Fall.RISING).any():
            self._choose_way_back(world)

    def _knock_down(self, world: World) -> None:
        """Gives the agent its recorded place, pose and velocity, and then the blow."""
        agents, motion, blow = world.agents, self._order.motion, self._order.blow
        now, before = blow.frame, max(blow.frame - 1, 0)
        agents.position[0], agents.heading[0] = motion.position[now], motion.heading[now]
        if motion.alive[before] and np.ptp(deck_of(motion.position[[before, now]])) == 0:
            velocity = (motion.position[now] - motion.position[before]) * world.scene.fps
            agents.velocity[0], agents.climb[0] = velocity[:2], velocity[2] * motion.aloft[now]
        agents.phase[0], agents.aloft[0] = motion.phase[now], motion.aloft[now]
        agents.pitch[0], agents.roll[0] = motion.pitch[now], motion.roll[now]
        if motion.seat[now].any():
            agents.imposed_stage[0, SEAT], agents.seat[0, 2] = Stage.MAIN, motion.seat[now, SEAT_HEIGHT]
        height = (world.playback.clips.height[agents.character[0]] or STAND_IN_HEIGHT) * agents.size[0]
        back, _, up = SEAT_POINTS[int(motion.ride[now, POSE])] * height
        if motion.ride[now, WEIGHT] == 1 and up and not back:  # A saddle is straight over its position.
            agents.imposed_stage[0, SEAT], agents.seat[0, 2] = Stage.MAIN, up
        turn = headings_in_world(world.scene, agents.position, np.zeros(1), 0.0)
        knock_down(
            world, np.zeros(1, np.int64), rotate_z(blow.push[None], -turn), blow.seconds, height=blow.height
        )

    def _lay_down_others(self, world: World) -> None:
        """Makes obstacles of the bodies nearby that are at rest for good as the agent falls."""
        assert self.falls
        recording, frame = self._order.recording, self._order.blow.frame
        here = in_world(world.scene, world.agents.position, 0.0)[0]
        characters = [*(self._shot.characters[name] for name in recording.character_names), None]
        looks = look_keys(self._shot, recording)
        for number, fall in enumerate(recording.falls, start=1):
            stays = (
                fall.agent != self._order.agent and fall.frames[-1] <= frame and fall.stop == recording.frames
            )
            if stays and np.linalg.norm(fall.pelvis[-1] - here) < _REACH:
                character, size = (
                    characters[recording.character[fall.agent]],
                    float(recording.size[fall.agent]),
                )
                ragdoll = ragdoll_of(character, (character and character.height) or STAND_IN_HEIGHT)
                if ragdoll and len(ragdoll.parts) == len(rotations := fall.rotations[-1].astype(float)):
                    origins = part_origins(ragdoll.parts, np.zeros((1, 3)), rotations[None])[0] * size
                    ragdoll = with_drawn_props(ragdoll, int(looks[fall.agent]))
                    self.falls.bodies.add_still(
                        -number, ragdoll, size, Pose(origins + fall.pelvis[-1], rotations, 0)
                    )

    def _choose_way_back(self, world: World) -> None:
        """Aims the agent a little beyond the nearest point of its route, at the speed that it had there."""
        agents, route = world.agents, self._order.route
        if not len(route):
            return
        steps: Floats = np.append(0, xy_lengths(np.diff(route, axis=0)))
        covered = np.cumsum(steps)
        gaps = np.linalg.norm(route - agents.position[0], axis=1)
        nearest = int(gaps[covered <= _LOOKING_BACK].argmin())
        stop = int(np.searchsorted(covered, covered[nearest] + _MERGING, "right"))
        # It merges in the second half of that stretch, by when it is going the route's way.
        middle = int(np.searchsorted(covered, (covered[nearest] + covered[stop - 1]) / 2))
        speed = float(steps[middle]) * world.scene.fps
        self._way_back = route[middle:stop]
        agents.properties[_AIM][0], agents.properties[_PACE][0] = (
            route[stop - 1],
            speed if speed > _SLOWEST else _USUAL_PACE,
        )
