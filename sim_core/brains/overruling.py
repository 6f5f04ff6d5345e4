"""What alarms and notes share as they overrule brains: who can obey, standing and turning, and going back."""

import numpy as np

from ..agents.agents import MIN_DESIRED_SPEED
from ..animation.playback.imposed import Rank
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import forward_of, wrap_angles, xy_lengths
from ..language.call import Call
from ..motion.paths import walk_to
from ..motion.steering.flight_functions import land_at_points
from ..motion.vehicle_model import have_body
from ..scene.actions.falls import is_named_for_dying
from ..scene.actions.imposed_clips import is_seated_name
from ..scene.bodies_and_senses import BALL, ITEM
from ..world.world import World

AT_REST = 0.25  # m/s: a clip may begin, since the last of the step lies within its blend

_ALSO_SEATED = ("Look Left", "Look Right", "Lean In", "Leap")  # in the built-in library
_TURN_RATE = np.radians(130)  # each second, on the spot
_TURNING_TIME = 0.15  # seconds in which a body follows the way that it wishes to face
_HELD_UP = 0.3  # m/s
_HOME, _FACING = 0.1, np.radians(3)  # metres and radians from where and how it stood, which will do
_PATIENCE = 4.0  # seconds that it is held up before it stays where it is


class Overruling:
    """Its state is all in the agents' columns, which exist only in a scene with alarms or notes."""

    def __init__(self, world: World) -> None:
        self._world = world
        stacks, names = world.entity_index.stacks, world.playback.clips.names
        self._is_dead = np.array([is_named_for_dying(f"{each.path} {each.state.clip}") for each in stacks])
        self._is_seated_clip = np.array(
            [*(is_seated_name(name) or name in _ALSO_SEATED for name in names), False]
        )

    def can_obey(self) -> Bools:
        """Returns a mask of the agents that are not locked, dead or down, and neither balls nor items."""
        world = self._world
        return world.unlocked_mask() & ~self.is_dead() & ~world.agents.is_down & ~have_body(world, BALL, ITEM)

    def is_dead(self) -> Bools:
        """Returns a mask of the agents that are defeated, or in a state or a clip that is named for dying."""
        agents = self._world.agents
        is_dead: Bools = self._is_dead[agents.state]
        return is_dead | agents.is_defeated if hasattr(agents, "is_defeated") else is_dead

    def are_seated(self, rows: Ints) -> Bools:
        """Returns who is on a seat, or plays a seated clip."""
        agents = self._world.agents
        return ~self._world.playback.imposed.is_up(agents, rows) | self._is_seated_clip[agents.clip[rows]]

    def take_over(self, rows: Ints) -> None:
        """Notes that these agents are overruled in this tick, and where any of them stood until now."""
        world, agents = self._world, self._world.agents
        new = rows[(agents.overruled_at[rows] < world.time - 1.5 * DT) & np.isnan(agents.home[rows, 0])]
        new = new[agents.standing[new] & ~agents.is_aloft[new] & ~self._have_places(new)]
        agents.home[new] = np.column_stack([agents.position[new], agents.heading[new]])
        agents.overruled_at[rows] = world.time

    def carried(self) -> Bools:
        """Returns a mask of the agents that a brain or a direction carries in this tick."""
        is_carried = self._world.agents.is_attached
        for carry in self._world.carries:
            is_carried[carry.rows] = True
        return is_carried

    def stand(self, rows: Ints) -> None:
        self._world.agents.clear_desired_velocity(rows)

    def turn(self, rows: Ints, towards: Floats, within: float = 0) -> None:
        """Turns agents who stand, unhurriedly, until they face `within` so many radians of these vectors."""
        agents, has_way = self._world.agents, xy_lengths(towards) > 1e-6
        rows, towards = rows[has_way], towards[has_way]
        error = wrap_angles(np.arctan2(towards[:, 1], towards[:, 0]) - agents.heading[rows])
        most = _TURN_RATE * _TURNING_TIME * (0.75 + 0.5 * agents.key[rows] / 2.0**64)
        lead = np.sign(error) * (np.abs(error) - within).clip(0, most)
        agents.desired_velocity[rows] = MIN_DESIRED_SPEED / 2 * forward_of(agents.heading[rows] + lead, 2)
        headings = np.full(len(agents), np.nan)
        headings[rows] = agents.heading[rows] + lead * (DT / _TURNING_TIME)
        self._turn_at_places(headings)

    def note_progress(self, rows: Ints) -> None:
        """Counts for how long each of these agents, who wish to move, has been held up."""
        agents = self._world.agents
        wished = xy_lengths(agents.desired_velocity[rows])
        is_held_up = xy_lengths(agents.velocity[rows]) <= np.minimum(_HELD_UP, wished / 3)
        agents.held_up_for[rows] = np.maximum(agents.held_up_for[rows] + np.where(is_held_up, DT, -DT), 0)

    def release(self, is_controlled: Bools) -> None:
        """Looks after those who are overruled no longer, until they are back where their brains left off."""
        world, agents, imposed = self._world, self._world.agents, self._world.playback.imposed
        is_free = agents.overruled_at < world.time
        is_busy = np.isin(agents.imposed_rank, (Rank.ALARM, Rank.NOTE)) & ~imposed.plays_gaits(agents)
        ending = np.flatnonzero(is_free & is_busy & ~agents.is_aloft)
        self._go_home(np.flatnonzero(is_free & ~is_busy & np.isfinite(agents.home[:, 0])), is_controlled)
        # The way out of a clip is played standing.
        self.stand(ending)
        agents.overruled_at[ending] = world.time

    def _go_home(self, rows: Ints, is_controlled: Bools) -> None:
        """Takes those who stood, and whose brains still stand, back to where and how they did."""
        world, agents, imposed = self._world, self._world.agents, self._world.playback.imposed
        if not len(rows):
            return
        is_taken = self.carried() | is_controlled | agents.is_down
        has_moved_on = ~agents.standing[rows] | self._have_places(rows) | is_taken[rows]
        done, rows = rows[has_moved_on], rows[~has_moved_on]
        aloft, rows = rows[agents.is_aloft[rows]], rows[~agents.is_aloft[rows]]
        if len(aloft):
            land_at_points(Call(world, agents, aloft), agents.home[aloft, :3])
        is_away = xy_lengths(agents.home[rows, :3] - agents.position[rows]) > _HOME
        is_away &= agents.held_up_for[rows] < _PATIENCE
        walking, turning = rows[is_away], rows[~is_away]
        if len(walking):
            own = agents.properties["speed"][walking]
            pace = np.where(own > 0, np.minimum(own, 1.2 + 0.3 * agents.key[walking] / 2.0**64), 1.3)
            walk_to(world, walking, agents.home[walking, :3], pace)
            self.note_progress(walking)
        self.turn(turning, forward_of(agents.home[turning, 3]))
        imposed.use_gaits(agents, np.append(walking, aloft), Rank.ALARM)
        is_back = np.abs(wrap_angles(agents.home[turning, 3] - agents.heading[turning])) < _FACING
        done = np.append(done, turning[is_back])
        agents.home[done], agents.held_up_for[done] = np.nan, 0
        imposed.stop(agents, done, Rank.ALARM)

    def _have_places(self, rows: Ints) -> Bools:
        agents = self._world.agents
        return agents.place[rows] != NONE if agents.has_places else np.zeros(len(rows), bool)

    def _turn_at_places(self, headings: Floats) -> None:
        """Gives those whom a place holds standing these headings, by row. NaN leaves one as it is."""
        world = self._world
        for index, hold in enumerate(world.holds):
            turns = np.isfinite(headings[hold.rows]) & world.playback.imposed.is_up(world.agents, hold.rows)
            turns &= xy_lengths(hold.points[:, :2] - hold.starts[:, :2]) < AT_REST * DT
            world.holds[index] = hold._replace(headings=np.where(turns, headings[hold.rows], hold.headings))
