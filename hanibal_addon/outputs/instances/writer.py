"""Stages a recording as one object that plays instances. It is in no scene until it is complete."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....sim_core.animation.corrections.terrain_adaptation import ride, swing
from ....sim_core.animation.instancing.pose_blends import Playing, Poses, poses_taken
from ....sim_core.animation.playback.agent_rows import lives_in, places_of, rows_of
from ....sim_core.base.arrays import Array, Bools, Floats, Ints, repeated
from ....sim_core.base.columns import NONE
from ....sim_core.debug.inspection import recorded_column
from ....sim_core.environment.ground.terrain import terrain_of
from ....sim_core.recording.recording import Recording, property_channel
from ....sim_core.simulation.fixes.fixes import look_keys
from ...blender.hidden_data import backstage, new_object, new_table, set_column
from ...blender.progress import Progress, labelled
from ...blender.units import metres_per_unit
from ...characters.agent_template import Puppet
from ...characters.stand_in import HEIGHT, make_stand_in
from ...characters.variation import RANDOM_ATTRIBUTE, Look
from ...exchange.read.scene import Shot
from . import player_nodes
from .instance_cache_file import moved_out
from .materials import Materials
from .object_settings import ObjectSettings
from .pose_library import Posed, Wanted, Workshop, groups_of, posed_library, still_library

_LIVES_AT_A_TIME = 256
_SHAPE_KEY_STEPS = 64
_STILL = Poses._make(np.array([value]) for value in (NONE, 0.0, NONE, 0.0, 1.0, 0.0, NONE, 0.0, 0.0))


class Instances:
    """Everything that it makes is in `made` from that moment, so that a cancelled bake can be removed."""

    def __init__(self, shot: Shot, recording: Recording, scene: bpy.types.Scene, made: list[Any]) -> None:
        self._shot, self._recording, self._scene, self._made = shot, recording, scene, made
        self.lives = lives = lives_in(recording)
        self.middle, self.position = places_of(recording, lives)
        self._looks = look_keys(shot.scene, recording)
        self._character = recording.character[lives.agent]
        self._puppets = dict(enumerate(shot.puppets[name] for name in recording.character_names))
        heights = [*(each.height or HEIGHT for each in shot.scene.characters.values()), HEIGHT]
        self._of_lives: dict[str, Array] = {
            # Motion blur follows an instance by this.
            "id": np.arange(len(lives.agent)),
            player_nodes.AGENT: lives.agent.astype(np.int32),
            player_nodes.FIRST: recording.first_frame + lives.first,
            player_nodes.LAST: recording.first_frame + lives.first + lives.length - 1,
            player_nodes.START: lives.start,
            player_nodes.SIZE: recording.size[lives.agent],
            player_nodes.HEIGHT: np.array(heights)[self._character] / metres_per_unit(scene),
        }
        self._of_rows: dict[str, Array] = {player_nodes.HEADING: rows_of(recording, lives, "heading")}
        self._pieces: list[player_nodes.Piece] = []
        self._settings: list[ObjectSettings] = []  # of each piece
        self._has_bodies = any("aloft" in chunk.channels for chunk in recording._chunks)

    def dress(self, is_instance: Bools, budget: float) -> Generator[Progress, None, None]:
        """Gives these agents their characters' meshes. Without this, all are stand-ins."""
        is_shown = is_instance[self.lives.agent]
        yield from labelled("Following the ground", self._ride(is_shown))
        colours = {name for each in self._puppets.values() for name in _colours_of(each)}
        shop = Workshop(self._scene, Materials({RANDOM_ATTRIBUTE, *colours}, self._made), self._made)
        self._of_rows[player_nodes.POSE] = np.zeros(len(self.position), np.int32)
        characters = np.unique(self._character[is_shown]).tolist()
        playing = self._playing() if set(characters) - {NONE} else None
        for character in characters:
            is_own = is_shown & (self._character == character)
            if character == NONE or playing is None:
                self._add_stand_ins(is_own, shop)
                continue
            budgets = budget / len(set(characters) - {NONE}), budget
            label = f"Posing {self._recording.character_names[character]}"
            yield from labelled(label, self._add_character(character, is_own, playing, budgets, shop))
        del playing
        for character in set(characters) - {NONE}:
            self._add_looks(self._puppets[character], is_shown & (self._character == character))

    def finish(self, name: str, folder: Path | None = None) -> Any:
        """The crowd's object. With a folder, the cache is kept there."""
        made, units = self._made, 1 / metres_per_unit(self._scene)
        if self._has_bodies:
            self._tilt()
        lives = new_table("Hanibal lives", len(self.lives.agent), made)
        for column, values in self._of_lives.items():
            if column not in self._of_rows:
                set_column(lives, column, values)
        cache = new_table("Hanibal cache", len(self.position), made)
        set_column(cache, "position", self.position if units == 1 else self.position * np.float32(units))
        self.position = self.position[:0].copy()
        while self._of_rows:
            set_column(cache, *self._of_rows.popitem())
        holder = new_object("Hanibal cache", moved_out(cache, folder, made) if folder else cache, made)
        obj = bpy.data.objects.new(name, lives)
        made.append(obj)
        obj.location = (self.middle * units).tolist()
        first = self._recording.first_frame
        crowd = player_nodes.Crowd(holder, range(first, first + self._shot.scene.frames), self._pieces)
        player_nodes.play_crowd(obj, crowd, self._settings, self._stand_in_of_height_one(), made)
        return obj

    def _rows_of(self, is_own: Bools) -> Bools:
        return np.repeat(is_own, self.lives.length)

    def _ride(self, is_shown: Bools) -> Generator[float, None, None]:
        terrain = terrain_of(self._shot.scene)
        if not terrain:
            return
        wheelbases = {index: puppet.wheelbase for index, puppet in self._puppets.items()}
        pitch = np.zeros(len(self.position), np.float32)
        aloft = rows_of(self._recording, self.lives, "aloft") > 0 if self._has_bodies else pitch > 0
        for life in np.flatnonzero(is_shown).tolist():
            rows = slice(self.lives.start[life], self.lives.start[life] + self.lives.length[life])
            wheelbase = wheelbases.get(self._character[life])
            wheelbase = None if wheelbase is None else wheelbase * self._of_lives[player_nodes.SIZE][life]
            heading, position = self._of_rows[player_nodes.HEADING][rows], self.position[rows] + self.middle
            heights, pitch[rows] = ride(
                terrain, position, heading, aloft[rows], wheelbase, self._recording.fps
            )
            self.position[rows, 2] = heights - self.middle[2]
            if life % _LIVES_AT_A_TIME == 0:
                yield life / len(is_shown)
        if pitch.any():
            self._of_rows[player_nodes.PITCH] = pitch

    def _tilt(self) -> None:
        pitch, roll = (rows_of(self._recording, self.lives, channel) for channel in ("pitch", "roll"))
        heights = (
            self._of_lives[player_nodes.HEIGHT]
            * metres_per_unit(self._scene)
            * self._of_lives[player_nodes.SIZE]
        )
        heights = np.repeat(heights.astype(np.float32), self.lives.length)
        self.position += swing(self._of_rows[player_nodes.HEADING], pitch, roll, heights)
        self._of_rows |= {
            player_nodes.PITCH: self._of_rows.get(player_nodes.PITCH, 0) + pitch,
            player_nodes.ROLL: roll,
        }

    def _playing(self) -> Playing:
        recording, none = self._recording, np.zeros(0, np.float32)
        has_gestures = any("gesture" in chunk.channels for chunk in recording._chunks)
        channels = ("clip", "phase", *(("gesture", "gesture_phase") if has_gestures else ()))
        rows = [rows_of(recording, self.lives, channel) for channel in channels]
        return Playing(self.position, *(*rows, none, none)[:4])

    def _add_piece(self, posed: Posed, who: Bools, double: int | None = None) -> None:
        column = f"hanibal_piece_{len(self._pieces):03}"
        self._of_lives[column] = who
        self._pieces.append(player_nodes.Piece(column, posed.poses, double))
        self._settings.append(posed.settings)

    def _add_stand_ins(self, is_own: Bools, shop: Workshop) -> None:
        scaffolding: list[Any] = []
        try:
            parts = make_stand_in(self._scene, scaffolding, scaffolding).parts
            self._add_piece(still_library(parts, shop)[0], is_own)
        finally:
            bpy.data.batch_remove(scaffolding)

    def _stand_in_of_height_one(self) -> Any:
        scaffolding: list[Any] = []
        mesh = backstage(make_stand_in(self._scene, scaffolding, []).parts[0].data, self._made)
        bpy.data.batch_remove(scaffolding)
        mesh.transform(Matrix.Scale(metres_per_unit(self._scene) / HEIGHT, 4))
        return new_object("Hanibal stand-in", mesh, self._made)

    def _add_character(
        self, index: int, is_own: Bools, playing: Playing, budgets: tuple[float, float], shop: Workshop
    ) -> Generator[float, None, None]:
        recording, puppet, pose = self._recording, self._puppets[index], self._of_rows[player_nodes.POSE]
        name, lives = recording.character_names[index], self.lives.where(is_own)
        left_out = puppet.variety.left_out(self._looks[lives.agent])
        has_group = {
            tuple(group): np.array([group[0] not in own for own in left_out]) for group in groups_of(puppet)
        }
        groups = [list(group) for group, who in has_group.items() if who.any()]
        if puppet.clips:
            character, sizes = self._shot.scene.characters[name], recording.size[lives.agent]
            clips = list(map(character.clips.get, recording.clip_names))
            taken, counts = poses_taken(
                clips, character.fit_steps, playing, lives, sizes, recording.fps, pose
            )
        else:
            taken, counts = _STILL, np.array([lives.length.sum()])
        wanted = Wanted(*self._with_shape_keys(puppet, is_own, taken, counts), recording.clip_names, *budgets)
        library, nearest = yield from posed_library(name, puppet, groups, wanted, shop)
        rows = self._rows_of(is_own)
        pose[rows] = nearest[pose[rows]]
        for posed in library:
            who = is_own.copy()
            who[is_own] = has_group[tuple(groups[posed.group])]
            self._add_piece(posed, who)
        if puppet.variety.doubles:
            states = rows_of(recording, self.lives, "state").astype(np.int32)
            shown = np.array(list(map(puppet.variety.double_in, recording.state_names)), np.int32)[states]
            rows = self._rows_of(is_own) & (shown != NONE)
            pose[rows] = -1 - shown[rows]
            for double in np.unique(shown[rows]).tolist():
                for posed in still_library(puppet.variety.doubles[double].parts, shop):
                    self._add_piece(posed, is_own, double)

    def _with_shape_keys(
        self, puppet: Puppet, is_own: Bools, taken: Poses, counts: Ints
    ) -> tuple[Poses, Ints, dict[str, Floats]]:
        """Splits each pose by the values that looks give to shape keys, and renumbers the rows to match."""
        own, pose, by_row = self._rows_of(is_own), self._of_rows[player_nodes.POSE], dict[str, Floats]()
        for look in (look for look in puppet.variety.looks if look.target == "SHAPE_KEY"):
            rows, values = self._driven(look, is_own)
            if rows.any():
                undriven = np.full(int(own.sum()), _own_value(puppet, look.name), np.float32)
                by_row.setdefault(look.name, undriven)[rows[own]] = values[:, 0]
        if not by_row:
            return taken, counts, {}
        numbers = pose[own].astype(np.int64)
        for each in by_row.values():
            steps = np.rint((each - each.min()) / max(np.ptp(each), 1e-9) * _SHAPE_KEY_STEPS).astype(np.int64)
            _, examples, numbers, counts = np.unique(
                numbers * (_SHAPE_KEY_STEPS + 1) + steps,
                return_index=True,
                return_inverse=True,
                return_counts=True,
            )
        taken = taken.where(pose[own][examples])
        pose[own] = numbers
        return taken, counts, {name: each[examples] for name, each in by_row.items()}

    def _driven(self, look: Look, is_own: Bools) -> tuple[Bools, Floats]:
        """Returns the rows of those lives whose brain has its property, and the look's values there."""
        recording, lives = self._recording, self.lives
        column = recorded_column(recording, look.property)
        rows = self._rows_of(is_own & np.isin(recording.emitter[lives.agent], recording._columns[column]))
        return rows, look.of(rows_of(recording, lives, property_channel(column))[rows])

    def _add_looks(self, puppet: Puppet, is_own: Bools) -> None:
        lives = self.lives
        for name, drawn in puppet.variety.attributes(self._looks[lives.agent[is_own]]).items():
            values = np.array(drawn, np.float32)
            self._of_lives.setdefault(name, np.zeros((len(is_own), *values.shape[1:]), np.float32))[
                is_own
            ] = values
            if name in self._of_rows:
                self._of_rows[name][self._rows_of(is_own)] = np.repeat(values, lives.length[is_own], axis=0)
        for look in puppet.variety.looks:
            rows, values = self._driven(look, is_own)
            if look.target == "SCALE":
                self._of_rows.setdefault(player_nodes.SCALE, np.ones(len(rows), np.float32))[rows] *= values[
                    :, 0
                ]
            elif look.target == "COLOUR":
                undriven = self._of_lives.get(look.name, np.zeros((len(is_own), 3), np.float32))
                self._of_rows.setdefault(look.name, np.repeat(undriven, lives.length, axis=0))[rows] = values

    def paths(self, most: int, every: int) -> tuple[Floats, Ints]:
        """The corners and edges of at most so many lives' paths, from the middle."""
        lives = self.lives.where(np.arange(len(self._character)) % (1 + len(self._character) // most) == 0)
        life, corner = repeated((lives.length + every - 2) // every + 1)
        rows = lives.start[life] + np.minimum(corner * every, lives.length[life] - 1)
        ends = np.flatnonzero(corner)
        return self.position[rows], np.column_stack([ends - 1, ends])


def _own_value(puppet: Puppet, shape_key: str) -> float:
    keys = filter(None, (getattr(part.data, "shape_keys", None) for part in puppet.parts))
    return next(key.key_blocks[shape_key].value for key in keys if shape_key in key.key_blocks)


def _colours_of(puppet: Puppet) -> list[str]:
    return [
        *puppet.variety.palettes,
        *(look.name for look in puppet.variety.looks if look.target == "COLOUR"),
    ]
