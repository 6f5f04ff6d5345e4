"""Writes a recording as an instance cache and the object that plays it, which is not yet in any scene."""

from collections.abc import Generator, Iterator
from contextlib import nullcontext
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ....sim_core.agents.heights import STAND_IN_HEIGHT
from ....sim_core.animation.corrections.terrain_adaptation import (
    height_and_pitch_on_ground,
    height_and_pitch_on_supports,
    tilt_offset,
)
from ....sim_core.animation.instancing.blow_poses import weapon_travel
from ....sim_core.animation.instancing.fallen_instances import (
    agents_who_fall,
    lay_rows_on_ground,
    lives_between_falls,
    tumble_rows,
)
from ....sim_core.animation.instancing.foot_holding import InstanceRows, hold_feet, relative_to_supports
from ....sim_core.animation.instancing.leaning import (
    Leans,
    Walkers,
    activity_rows,
    find_leans,
    keep_feet_on_ground,
)
from ....sim_core.animation.instancing.pose_blends import InstancePoses, find_distinct_poses
from ....sim_core.animation.instancing.riding_instances import CacheRows, RidingInstances
from ....sim_core.animation.instancing.seated_instances import InstanceSeats
from ....sim_core.animation.instancing.swinging_instances import steady_airs, swing_poses
from ....sim_core.animation.performance.animate import AnimatedCharacter
from ....sim_core.animation.performance.riders import RiderAnimator
from ....sim_core.animation.playback.agent_rows import (
    Lives,
    channel_rows,
    lives_in,
    own_motion_of_lives,
    position_rows,
    seat_rows,
)
from ....sim_core.animation.playback.layers import blank_layers
from ....sim_core.animation.supports.carried_ground import CarriedGround, ShotGround
from ....sim_core.animation.supports.own_motion import OwnMotion
from ....sim_core.base.arrays import Array, Bools, Floats, Ints, repeat_indices
from ....sim_core.base.columns import NONE
from ....sim_core.recording.modes import is_aloft
from ....sim_core.recording.recording import Recording
from ....sim_core.recording.splicing import find_agents
from ....sim_core.simulation.fixes.fixes import look_keys
from ...blender.hidden_data import mark_hidden_data, new_hidden_object, new_table, set_column
from ...blender.job_data import temporary_data
from ...blender.progress import Progress, with_label
from ...blender.stubs import mesh_data, not_none
from ...blender.units import metres_per_unit
from ...characters.agent_template import AgentTemplate
from ...characters.variation import RANDOM_ATTRIBUTE
from ...exchange.read.scene import Shot
from ..object_settings import ObjectSettings
from ..stand_in import make_stand_in
from . import instance_cache
from .cache_player_nodes import play_crowd
from .fallen_lives import FallenLives, FallRequest
from .instance_cache import AGENT, FIRST, HEADING, HEIGHT, LAST, PITCH, POSE, ROLL, SCALE, SIZE, START
from .instance_cache_file import move_to_cache_file
from .instance_looks import InstanceLooks, colour_attributes, split_by_shape_keys
from .instance_materials import InstanceMaterials
from .pose_library import PoseRequest, build_pose_library, capture_still_pose, part_groups
from .shape_collector import PosedPiece
from .vehicle_instances import CacheColumns, add_joint_lives, capture_joints

_LIVES_PER_STEP = 256


class InstanceCacheWriter:
    """Builds a recording's instance cache. Call `add_characters` if meshes are wanted, and then `finish`.

    All new data is added to `created` at once, so that a cancelled bake can be removed.
    """

    def __init__(self, shot: Shot, recording: Recording, scene: Scene, created: list[ID]) -> None:
        self._shot, self._recording, self._scene, self._created = shot, recording, scene, created
        self.lives = lives = lives_in(recording)
        self.center, self.position = position_rows(recording, lives)
        self._looks = InstanceLooks(recording, lives, look_keys(shot.scene, recording))
        self._character = recording.character[lives.agent]
        self._templates = dict(enumerate(shot.templates[name] for name in recording.character_names))
        self._vehicles = [index for index, template in self._templates.items() if template.chassis]
        heights = [character.height or STAND_IN_HEIGHT for character in shot.scene.characters.values()]
        heights.append(STAND_IN_HEIGHT)  # for the character NONE
        self._per_life: dict[str, Array] = {
            # Motion blur follows an instance by this.
            "id": np.arange(len(lives.agent)),
            AGENT: lives.agent.astype(np.int32),
            FIRST: recording.first_frame + lives.first,
            LAST: recording.first_frame + lives.first + lives.length - 1,
            START: lives.start,
            SIZE: recording.size[lives.agent],
            HEIGHT: np.array(heights)[self._character] / metres_per_unit(scene),
        }
        self._per_row: dict[str, Array] = {HEADING: channel_rows(recording, lives, "heading")}
        colours = {name for template in self._templates.values() for name in colour_attributes(template)}
        self._materials = InstanceMaterials({RANDOM_ATTRIBUTE, *colours}, created)
        self._pieces: list[instance_cache.CrowdPiece] = []
        self._settings: list[ObjectSettings] = []  # of each piece
        self._joint_of_piece: dict[str, int] = {}
        self._ground = ShotGround(shot.scene, recording)
        self._has_modes = recording.storage.has_channel("mode")
        self._riders: RidingInstances | None = None
        self._bodies = {
            name: AnimatedCharacter(each.skeleton, each.wheelbase, each.chassis)
            for name, each in shot.templates.items()
        }
        if recording.storage.has_channel("ride"):
            self._riders = RidingInstances(shot.scene, recording, self._bodies, lives)
        self._falls = agents_who_fall(shot.scene, recording, self._bodies, self._ground.terrain)
        self._fall_requests: list[FallRequest] = []

    def add_characters(
        self, is_instance: Bools, budget: float, most_poses: int | None = None
    ) -> Generator[Progress, None, None]:
        """Gives these agents their characters' meshes, within `budget` bytes, in place of stand-ins.

        Given `most_poses`, each character gets no more, and feet are not held in place.
        """
        is_shown = is_instance[self.lives.agent]
        yield from with_label(
            "Following the ground", self._follow_terrain(is_shown & ~np.isin(self._character, self._vehicles))
        )
        self._per_row[POSE] = np.zeros(len(self.position), np.int32)
        characters = np.unique(self._character[is_shown]).tolist()
        for character in characters:
            selected = is_shown & (self._character == character)
            if character == NONE:
                self._add_stand_ins(selected)
                continue
            budgets = budget / len(set(characters) - {NONE}), budget
            label = f"Posing {self._recording.character_names[character]}"
            yield from with_label(label, self._add_character(character, selected, budgets, most_poses))
        for character in set(characters) - {NONE}:
            selected = is_shown & (self._character == character)
            self._looks.add_columns(self._templates[character], selected, self._per_life, self._per_row)
        if self._has_modes:
            self._add_body_tilt()
        if self._riders:
            self._riders.place(self._cache_rows(), is_instance)
        if self._falls and self._ground.terrain:
            lay_rows_on_ground(self._cache_rows(), self.lives, self._falls)
        fallen = yield from with_label("Posing the fallen", self._pose_fallen())
        self._tumble()
        yield from with_label("Driving", self._add_joints(is_shown))
        if fallen:
            columns = CacheColumns(self._per_life, self._per_row, self.position, self.center)
            self.position, pieces = fallen.extend_cache(columns, list(self._joint_of_piece))
            for piece, owners in pieces:
                self._add_piece(piece, owners)

    def finish(self, name: str, folder: Path | None = None) -> Object:
        """Stores the cache, in the folder if one is given, and returns the new object that plays it."""
        created, units = self._created, 1 / metres_per_unit(self._scene)
        if self._has_modes and POSE not in self._per_row:
            self._add_body_tilt()
            self._tumble()
        lives = new_table("Hanibal lives", len(self._per_life[AGENT]), created)
        for column, values in self._per_life.items():
            if column not in self._per_row:
                set_column(lives, column, values)
        cache = new_table("Hanibal cache", len(self.position), created)
        set_column(cache, "position", self.position if units == 1 else self.position * np.float32(units))
        self.position = self.position[:0].copy()
        while self._per_row:
            set_column(cache, *self._per_row.popitem())
        cache = move_to_cache_file(cache, folder, created) if folder else cache
        holder = new_hidden_object("Hanibal cache", cache, created)
        created.append(obj := bpy.data.objects.new(name, lives))
        obj.location = (self.center * units).tolist()
        first = self._recording.first_frame
        frames = range(first, first + self._shot.scene.frames)
        crowd = instance_cache.InstancedCrowd(holder, frames, self._pieces)
        play_crowd(obj, crowd, self._settings, self._stand_in_of_height_one(), created)
        return obj

    def _row_mask(self, selected: Bools) -> Bools:
        """Expands a mask of lives into a mask of the cache's rows."""
        return np.repeat(selected, self.lives.length)

    def _carried_lives(self, selected: Bools) -> Iterator[tuple[int, OwnMotion]]:
        """Yields those of the selected lives that are ever on a moving support, with their own motion."""
        origins = np.broadcast_to(self.center, (len(self._recording.emitter), 3))
        found = own_motion_of_lives(
            self._ground.carriers, self._recording, self.lives, self.position, origins
        )
        return ((life, motion) for life, motion in found if selected[life])

    def _follow_terrain(self, is_shown: Bools) -> Generator[float, None, None]:
        """Sets the height and the pitch of these lives from the terrain, yielding its progress."""
        terrain, fps = self._ground.terrain, self._recording.fps
        if not (terrain or self._ground.carriers):
            return
        wheelbases = {index: template.wheelbase for index, template in self._templates.items()}
        pitch = np.zeros(len(self.position), np.float32)
        aloft = is_aloft(channel_rows(self._recording, self.lives, "mode")) if self._has_modes else pitch > 0
        carried = dict(self._carried_lives(is_shown))
        for life in np.flatnonzero(is_shown).tolist():
            rows = self.lives.rows(life)
            wheelbase = wheelbases.get(self._character[life])
            wheelbase = None if wheelbase is None else wheelbase * self._per_life[SIZE][life]
            heading, position = self._per_row[HEADING][rows], self.position[rows] + self.center
            heights: Floats = position[:, 2]
            if life in carried:
                ground = CarriedGround(self._ground, carried.pop(life))
                heights, pitch[rows] = height_and_pitch_on_supports(
                    ground, heading, aloft[rows], wheelbase, fps
                )
            elif terrain:
                heights, pitch[rows] = height_and_pitch_on_ground(
                    terrain, position, heading, aloft[rows], wheelbase, fps
                )
            self.position[rows, 2] = heights - self.center[2]
            if life % _LIVES_PER_STEP == 0:
                yield life / len(is_shown)
        if pitch.any():
            self._per_row[PITCH] = pitch

    def _add_body_tilt(self) -> None:
        """Adds the recorded pitch and roll of flying and swimming bodies, and the shift that they cause."""
        pitch, roll = (channel_rows(self._recording, self.lives, channel) for channel in ("pitch", "roll"))
        heights = self._per_life[HEIGHT] * metres_per_unit(self._scene)
        heights = np.repeat((heights * self._per_life[SIZE]).astype(np.float32), self.lives.length)
        self.position += tilt_offset(self._per_row[HEADING], pitch, roll, heights)
        self._per_row[PITCH] = self._per_row.get(PITCH, 0) + pitch
        self._per_row[ROLL] = self._per_row.get(ROLL, 0) + roll

    def _cache_rows(self) -> CacheRows:
        """Returns the columns that say where each row is drawn. Their tilt must have been added."""
        size = np.repeat(self._per_life[SIZE], self.lives.length) * self._per_row.get(SCALE, 1)
        heading, pitch, roll = (self._per_row[name] for name in (HEADING, PITCH, ROLL))
        pose = self._per_row.get(POSE, np.zeros(0, np.int32))
        return CacheRows(self.center, self.position, heading, pitch, roll, size, pose)

    def _tumble(self) -> None:
        if self._falls:
            tumble_rows(self._cache_rows(), self.lives, self._falls)

    def _pose_fallen(self) -> Generator[float, None, FallenLives | None]:
        """Returns the lives and the pieces that show ragdolls, if any instance is one."""
        if not self._fall_requests:
            return None
        recording, lives, scales = self._recording, self.lives, self._per_row.get(SCALE)

        def scale_of(batch: Recording, column: int) -> Floats:
            agent = find_agents(recording, batch.emitter[column], batch.birth_number[[column]]).item()
            return not_none(scales)[lives.rows_on(agent, np.arange(batch.frames))]

        animator = RiderAnimator(
            self._shot.scene, recording, self._bodies, None if scales is None else scale_of
        )
        fallen = FallenLives(self._cache_rows(), lives, self._scene, self._materials)
        for request in self._fall_requests:
            yield from fallen.add_character(request, animator)
        return fallen

    def _add_joints(self, is_shown: Bools) -> Generator[float, None, None]:
        """Sets the vehicles among these lives on their wheels, and adds their joints."""
        shown = np.flatnonzero(is_shown & np.isin(self._character, self._vehicles)).tolist()
        if chassis := {life: not_none(self._templates[self._character[life]].chassis) for life in shown}:
            columns = CacheColumns(self._per_life, self._per_row, self.position, self.center)
            self.position = yield from add_joint_lives(
                columns, self._recording, self.lives, chassis, self._joint_of_piece, self._ground
            )

    def _add_piece(
        self, piece: PosedPiece, owners: Bools, double: int | None = None, joint: int = NONE
    ) -> None:
        """Adds a piece to the crowd, for the lives in the mask `owners`."""
        column = f"hanibal_piece_{len(self._pieces):03}"
        self._per_life[column], self._joint_of_piece[column] = owners, joint
        self._pieces.append(instance_cache.CrowdPiece(column, piece.poses, double))
        self._settings.append(piece.settings)

    def _add_stand_ins(self, selected: Bools) -> None:
        """Adds a piece that draws the selected agents as the default stand-in figure."""
        with temporary_data() as temporary:
            parts = make_stand_in(self._scene, temporary, temporary).parts
            self._add_piece(capture_still_pose(parts, self._scene, self._materials)[0], selected)

    def _stand_in_of_height_one(self) -> Object:
        with temporary_data() as temporary:
            [pawn] = make_stand_in(self._scene, temporary, []).parts
            mesh = mark_hidden_data(mesh_data(pawn), self._created)
        mesh.transform(Matrix.Scale(metres_per_unit(self._scene) / STAND_IN_HEIGHT, 4))
        return new_hidden_object("Hanibal stand-in", mesh, self._created)

    def _add_character(
        self, index: int, selected: Bools, budgets: tuple[float, float], most_poses: int | None
    ) -> Generator[float, None, None]:
        """Builds a character's pose library, and gives each row of its lives a pose or a double."""
        recording, template, pose = self._recording, self._templates[index], self._per_row[POSE]
        name, lives = recording.character_names[index], self.lives.subset(selected)
        left_out = template.variation.left_out(self._looks.keys[lives.agent])
        groups = [group for group in part_groups(template) if any(group[0] not in gone for gone in left_out)]
        if template.chassis:
            for piece, joint in capture_joints(template, groups, self._scene, self._materials):
                self._add_piece(piece, _owners(selected, groups[piece.group], left_out), joint=joint)
            self._add_doubles(template, selected)
            return
        if template.clips:
            is_wanted = np.isin(np.arange(len(recording.emitter)), lives.agent)
            blends, counts = yield from find_distinct_poses(self._shot.scene, recording, is_wanted, pose)
        else:
            blends, counts = InstancePoses(blank_layers(1)), np.array([lives.length.sum()])
        columns, sizes = (
            InstanceRows(self.position, self._per_row[HEADING], pose),
            recording.size[lives.agent],
        )
        rows, seats = self._row_mask(selected), None
        if template.clips and recording.storage.has_channel("seat"):
            seats = InstanceSeats(columns, seat_rows(recording, self.lives), lives, sizes, rows)
            blends, counts = seats.split_poses(template.skeleton, blends, counts, recording.clip_names)
        if self._riders:
            blends, counts = self._riders.split_poses(index, blends, counts, pose, rows)
        driven = self._looks.shape_keys(template, selected)
        blends, counts, shape_keys = split_by_shape_keys(driven, pose, rows, blends, counts)
        limp = np.intersect1d(lives.agent, [agent for agent, own in self._falls.items() if not own.is_rigid])
        # The fallen have half of the budget. With a coarse library, they are all drawn as rigid parts.
        for_falls = budgets[0] / 2 if len(limp) and not most_poses else 0
        budgets = budgets[0] - for_falls, budgets[1]
        request = PoseRequest(
            name, groups, blends, counts, shape_keys, recording.clip_names, *budgets, most_poses
        )
        request = self._with_swing(request, template, selected, columns)
        weapons = weapon_travel(self._shot.scene.characters[name], request.poses.layers, request.clip_names)
        request = request._replace(weapons=weapons)
        library = yield from build_pose_library(template, request, self._scene, self._materials)
        pose[rows] = library.clusters.nearest[pose[rows]]
        if self._riders:
            self._riders.libraries[index] = library.poses
        if len(limp):
            owners = [lives.agent[[group[0] not in gone for gone in left_out]] for group in groups]
            shared = library.poses.local_poses(not_none(template.skeleton), recording.clip_names)
            self._fall_requests.append(FallRequest(template, groups, owners, limp, for_falls, driven, shared))
        for piece in library.pieces:
            self._add_piece(piece, _owners(selected, groups[piece.group], left_out))
        self._add_doubles(template, selected)
        lives = lives_between_falls(lives, self._falls)
        sizes, leans = recording.size[lives.agent], (yield from self._lean(index, selected, lives, columns))
        if library.feet:
            height, alternatives = template.description["height"], library.clusters.alternatives
            carried = ((self.lives.rows(life), motion) for life, motion in self._carried_lives(selected))
            with (
                seats.kept_in_place(recording.fps) if seats else nullcontext(),
                relative_to_supports(columns, carried),
            ):
                yield from hold_feet(columns, lives, sizes, library.feet, alternatives, height)
            for lean in leans:
                keep_feet_on_ground(columns, lean, lives, sizes, library.feet)
        if seats:
            seats.shift_on_to_seats(library.seats)

    def _with_swing(
        self, request: PoseRequest, template: AgentTemplate, selected: Bools, columns: InstanceRows
    ) -> PoseRequest:
        """Splits each pose of a character that has chains by the air it is in, and renumbers the rows."""
        if not (template.skeleton and template.skeleton.links):
            return request
        scene, rows = self._shot.scene, self._row_mask(selected)
        airs, air = steady_airs(scene, self._recording, self.lives, selected, columns)
        codes = columns.pose[rows] * len(airs) + np.repeat(air, self.lives.length[selected])
        codes, columns.pose[rows], counts = np.unique(codes, return_inverse=True, return_counts=True)
        sources, air = np.divmod(codes, len(airs))
        poses, clips = request.poses.subset(sources), scene.characters[request.character].clips
        swing = swing_poses(template.skeleton, clips, request.clip_names, poses.layers, airs, air)
        shape_keys = {name: values[sources] for name, values in request.shape_keys.items()}
        return request._replace(poses=poses, counts=counts, shape_keys=shape_keys, swing=swing)

    def _lean(
        self, index: int, selected: Bools, lives: Lives, columns: InstanceRows
    ) -> Generator[float, None, list[Leans]]:
        """Adds the leans of one character's lives to their pitch and roll, and returns them."""
        recording, skeleton = self._recording, self._templates[index].skeleton
        if not (skeleton and skeleton.trunk):
            return []
        character = self._shot.scene.characters[recording.character_names[index]]
        activity = activity_rows(recording, self.lives, character)
        keys, sizes = recording.random_keys[lives.agent], recording.size[lives.agent]
        walkers = Walkers(lives, keys, sizes, skeleton.trunk, character.individuality, recording.fps)
        carried = ((self.lives.rows(life), motion) for life, motion in self._carried_lives(selected))
        with relative_to_supports(columns, carried):
            leans = yield from find_leans(columns, activity, walkers)
        for name in (PITCH, ROLL) if leans else ():
            self._per_row.setdefault(name, np.zeros(len(self.position), np.float32))
        for lean in leans:
            self._per_row[PITCH][lean.rows] -= lean.ahead
            self._per_row[ROLL][lean.rows] += lean.left
        return leans

    def _add_doubles(self, template: AgentTemplate, selected: Bools) -> None:
        """Gives the rows of these lives the doubles that their states show."""
        if doubles := template.variation.doubles:
            recording = self._recording
            states = channel_rows(recording, self.lives, "state").astype(np.int32)
            shown = np.array(list(map(template.variation.double_in, recording.state_names)), np.int32)[states]
            rows = self._row_mask(selected) & (shown != NONE)
            self._per_row[POSE][rows] = -1 - shown[rows]
            for double in np.unique(shown[rows]).tolist():
                for piece in capture_still_pose(doubles[double].parts, self._scene, self._materials):
                    self._add_piece(piece, selected, double)

    def path_geometry(self, max_paths: int, frames_per_edge: int) -> tuple[Floats, Ints]:
        """Returns the vertices and edges of at most so many lives' paths, relative to the crowd's centre."""
        count = len(self._character)
        lives = self.lives.subset(np.arange(count) % (1 + count // max_paths) == 0)
        life, corner = repeat_indices((lives.length + frames_per_edge - 2) // frames_per_edge + 1)
        rows = lives.start[life] + np.minimum(corner * frames_per_edge, lives.length[life] - 1)
        ends = np.flatnonzero(corner)
        return self.position[rows], np.column_stack([ends - 1, ends])


def _owners(selected: Bools, group: list[int], left_out: list[frozenset[int]]) -> Bools:
    """Returns which of the selected lives have drawn a group of parts."""
    owners = selected.copy()
    owners[selected] = [group[0] not in gone for gone in left_out]
    return owners
