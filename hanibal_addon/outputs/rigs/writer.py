"""Stages a recording as copies of characters, in no scene until it is complete."""

import dataclasses
import functools
from collections.abc import Generator, Iterator
from typing import Any

import bpy
import numpy as np

from ....sim_core.animation.corrections.corrections import Body
from ....sim_core.animation.corrections.terrain_adaptation import ride, swing
from ....sim_core.animation.playback.key_reduction import hiding_keys, lives_of
from ....sim_core.animation.playback.nla_strips import Performance
from ....sim_core.base.arrays import Bools, Floats, Ints, Keys, runs
from ....sim_core.base.columns import NONE
from ....sim_core.debug.inspection import recorded_column
from ....sim_core.emitters.character_choice import cast_agents
from ....sim_core.environment.ground.terrain import terrain_of
from ....sim_core.recording.recording import Recording, agent_name, part_of
from ....sim_core.scene.model import Emitter
from ....sim_core.simulation.fixes.fixes import look_keys
from ...blender import versions
from ...blender.bake_mark import PartId, mark_agent, mark_baked, mark_part, without_copy_number
from ...blender.fcurves import write_keys
from ...blender.units import metres_per_unit
from ...characters.agent_template import Puppet
from ...characters.posing.copier import Copier
from ...characters.stand_in import HEIGHT, make_stand_in
from ...exchange.read.scene import Shot
from .bone_display import hide_bones
from .correction_layers import pack
from .looks import Driven, write_appearance, write_shapes, write_size
from .nla_tracks import write_performance
from .path_keys import write_path
from .vertex_groups import thin_out

_BATCH = 256
_LARGE = 100_000  # agents times frames
# Blender 4 cuts a name at 63 bytes: the agent's number must survive that.
_CROWD_NAME_BYTES = 28


class _Troupe:
    """One character's puppet, and what its agents in one batch have drawn."""

    def __init__(self, puppet: Puppet) -> None:
        self.puppet, variety = puppet, puppet.variety
        self.copier = puppet.copier()
        self.doubles = [Copier(double.parts) for double in variety.doubles]
        self.shaped_parts = puppet.shaped_parts

    def draw(self, batch: Recording, looks: Keys) -> None:
        variety = self.puppet.variety
        self.left_out, self.attributes = variety.left_out(looks), variety.attributes(looks)
        self.double_of_state = np.array(list(map(variety.double_in, batch.state_names)))


class Stage:
    """Everything that it makes is in `made` from that moment, so that a cancelled bake can be removed."""

    def __init__(self, shot: Shot, scene: bpy.types.Scene, made: list[Any], scaffolding: list[Any]) -> None:
        self._scene, self._made = shot.scene, made
        self._terrain = terrain_of(shot.scene)
        self._units_per_metre = 1 / metres_per_unit(scene)
        puppets = dict(enumerate(shot.puppets[name] for name in shot.scene.characters))
        if not all(each.characters and not each.lock for each in shot.scene.emitters):
            puppets[NONE] = make_stand_in(scene, scaffolding, made)
        self._troupes = {index: _Troupe(puppet) for index, puppet in puppets.items()}
        # The last bake still has these names; they are given once it is gone.
        self.names: list[tuple[Any, str]] = []
        self.crowds: dict[Emitter, list[bpy.types.Object]] = {}
        for puppet in puppets.values():
            for data in puppet.shared_data:
                scaffolding.remove(data)
                made.append(data)
            for playable in (*puppet.clips.values(), *puppet.gestures.values()):
                for action in playable.actions.values():
                    scaffolding.remove(action)
                    made.append(action)
                    self._name(action, playable.name)

    def add_agents(self, recording: Recording, is_rig: Bools, take: int) -> Generator[float, None, None]:
        done, count, looks = 0, int(is_rig.sum()), look_keys(self._scene, recording)
        for character, troupe in self._troupes.items():
            if agents := int((recording.character[is_rig] == character).sum()):
                thin_out(troupe.puppet.parts, agents, self._made)
                for parts in (troupe.puppet.parts, *(each.parts for each in troupe.puppet.variety.doubles)):
                    hide_bones(parts, self._made)
        for first, stop in _spans(is_rig):
            batch = part_of(recording, first, stop)
            is_large = count * len(batch.alive) > _LARGE
            tempos = cast_agents(self._scene, batch.emitter, batch._keys).tempo
            for troupe in self._troupes.values():
                troupe.draw(batch, looks[first:stop])
            for column, tempo in enumerate(tempos.tolist()):
                mark_agent(self._add_agent(batch, column, tempo, is_large), first + column, take)
                done += 1
                yield done / count

    def _add_agent(self, batch: Recording, column: int, tempo: float, is_large: bool) -> Any:
        emitter, troupe = self._scene.emitters[batch.emitter[column]], self._troupes[batch.character[column]]
        number = int(batch.birth_number[column])
        name = _agent_name(emitter, number)
        new_action, puppet = functools.partial(self._new_action, name), troupe.puppet
        if not batch.alive[:, column].any():
            return self._add_hidden(emitter, number, puppet, batch.position[0, column])
        *parts, top = troupe.copier.copy(self._made, troupe.left_out[column])
        self._enlist(emitter, number, [top, *parts], ["", *puppet.part_names])
        alive, frames = batch.alive[:, column], range(batch.first_frame, batch.first_frame + len(batch.alive))
        driven = _driven(puppet, batch, column)

        action, curves = new_action("")
        versions.play(top.animation_data_create(), action)
        lives = lives_of(alive)
        position, pitch = self._over_ground(puppet, batch, column, lives)
        angles = batch.heading[:, column], pitch, batch.roll[:, column]
        position, heading, pitch = write_path(
            top, curves, position, *angles, lives, frames.start, self._units_per_metre
        )
        size = write_size(top, curves, batch.size[column], driven, frames)
        if not alive.all():
            # Blender stops evaluating what is hidden in viewports; the top stays, for whatever follows it.
            write_keys(curves.new("hide_render"), hiding_keys(lives, len(alive)), first_frame=frames.start)

        attributes = {key: values[column] for key, values in troupe.attributes.items()}
        shown: Ints = (
            troupe.double_of_state[batch.state[:, column]] if troupe.doubles else np.full(len(alive), NONE)
        )
        write_appearance(
            list(filter(None, parts)), alive & (shown == NONE), attributes, driven, frames, new_action
        )
        for double in np.unique(shown[alive & (shown != NONE)]).tolist():
            copies = troupe.doubles[double].copy(self._made)
            self._enlist(emitter, number, copies, puppet.variety.doubles[double].names)
            for copy in copies:
                copy.parent = copy.parent or top
            write_appearance(copies, alive & (shown == double), attributes, driven, frames, new_action)
        for part in filter(None, (parts[index] for index in troupe.shaped_parts)):
            self._name(part.data, f"{name} {without_copy_number(part.data.name)}")
            write_shapes(part.data.shape_keys, driven, frames, new_action)

        if puppet.clips:
            body = Body(
                position, heading, size, batch.gaze[:, column], pitch, self._terrain, batch.aloft[:, column]
            )
            corrections = write_performance(
                puppet, parts, body, *self._performances(batch, column, lives, tempo), frames, new_action
            )
            pack(corrections if is_large else [], frames)
        return top

    def _add_hidden(self, emitter: Emitter, number: int, puppet: Puppet, position: Floats) -> Any:
        """Its top alone, so that the others keep their places among the agents."""
        self._made.append(top := puppet.top.copy())
        self._enlist(emitter, number, [top], [""])
        top.location, top.hide_render = position * self._units_per_metre, True
        return top

    def _over_ground(
        self, puppet: Puppet, batch: Recording, column: int, lives: list[tuple[int, int]]
    ) -> tuple[Floats, Floats]:
        """Its position and pitch."""
        position, pitch = batch.position[:, column].copy(), np.zeros(len(batch.alive))
        if self._terrain:
            wheelbase = None if puppet.wheelbase is None else puppet.wheelbase * batch.size[column]
            for life in (slice(*life) for life in lives):
                heading = batch.heading[life, column]
                position[life, 2], pitch[life] = ride(
                    self._terrain, position[life], heading, batch.aloft[life, column], wheelbase, batch.fps
                )
        attitude = batch.heading[:, column], batch.pitch[:, column], batch.roll[:, column]
        height = puppet.description.get("height", HEIGHT) * batch.size[column]
        return position + swing(*attitude, height), pitch + batch.pitch[:, column]

    def _performances(
        self, batch: Recording, column: int, lives: list[tuple[int, int]], tempo: float
    ) -> tuple[Performance, Performance | None]:
        """Of its clips, and of its gestures if it makes any."""
        character = self._scene.characters[batch.character_names[batch.character[column]]]
        clips = [character.clips.get(name) for name in batch.clip_names]
        columns = (batch.position[:, column], batch.clip[:, column], batch.phase[:, column])
        whole = Performance(batch.fps, lives, *columns, clips, batch.size[column], tempo, character.fit_steps)
        if (batch.gesture[:, column] == NONE).all():
            return whole, None
        by_time = [clip and dataclasses.replace(clip, travel=None) for clip in clips]
        return whole, dataclasses.replace(
            whole, clip=batch.gesture[:, column], phase=batch.gesture_phase[:, column], clips=by_time
        )

    def _enlist(self, emitter: Emitter, number: int, objects: list[Any], names: list[str]) -> None:
        agent = _agent_name(emitter, number)
        for obj, name in zip(objects, names, strict=True):
            if obj:
                self._name(obj, f"{agent} {name}".rstrip())
                mark_part(obj, PartId(emitter.id, number, name), agent)
                self.crowds.setdefault(emitter, []).append(obj)

    def _new_action(self, agent: str, purpose: str, id_type: str = "OBJECT") -> tuple[Any, Any]:
        name = f"{agent} {purpose}".rstrip()
        action, curves = versions.new_action(name, id_type)
        self._made.append(action)
        mark_baked(action)
        self._name(action, name)
        return action, curves

    def _name(self, data: Any, name: str) -> None:
        if data.name != name:
            data.name = name
        if data.name != name:
            self.names.append((data, name))


def _agent_name(emitter: Emitter, number: int) -> str:
    return agent_name(emitter.name.encode()[:_CROWD_NAME_BYTES].decode(errors="ignore"), number)


def _spans(is_rig: Bools) -> Iterator[tuple[int, int]]:
    for start, stop in runs(is_rig):
        for first in range(start, stop, _BATCH) if is_rig[start] else ():
            yield first, min(first + _BATCH, stop)


def _driven(puppet: Puppet, batch: Recording, column: int) -> Driven:
    """The looks whose property this agent's brain has."""
    return [
        (look, look.of(batch.properties[look.property][:, column].astype(float)))
        for look in puppet.variety.looks
        if batch.emitter[column] in batch._columns.get(recorded_column(batch, look.property), ())
    ]
