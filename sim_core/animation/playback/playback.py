"""Which clip each agent plays, and how far through it the agent is."""

import numpy as np

from ...agents.agents import Agents
from ...agents.entity_index import EntityIndex
from ...base import jit, random_numbers
from ...base.arrays import Array, Bools, Floats, Ints
from ...base.clock import DT, TICK_RATE
from ...base.columns import NONE
from ...base.plane_geometry import norm
from ...base.vectors import from_complex, xy_lengths
from ...scene.brain import State
from .chosen_gaits import ChosenGaits
from .clip_table import ClipTable
from .imposed import ImposedClips
from .pace import ONE_SHOT_PHASE_JUMP, stride_share

# Each threshold is lower on the way down, and a gait is held for a while, so that nobody flickers.
_START_WALKING = 0.22  # m/s; for a slow walker, this share of its natural speed:
_START_OF_NATURAL = 0.35
_STOP_WALKING, _STOP_RUNNING = 0.45, 0.9  # of the speed at which it starts
_START_FLAPPING, _STOP_FLAPPING = 0.8, 0.4  # of the effort of level flight
_MIN_HOLD_TICKS = TICK_RATE // 3
_BLEND_WAIT_TICKS = 2 * TICK_RATE  # after a change of state, in which a gait may follow from it
_ROUNDING = 2e-5  # of a loop: durations are given to a microsecond
# Phases, from a footfall, from the moment when the feet pass each other. Any earlier, it would lunge.
_FIRST_STEP = (0.28, 0.5)
# A crowd that sets off within so many seconds of its birth does so all at once, and needs a wider choice.
_AT_ONCE, _EARLIEST_STEP = 0.5, 0.12


class Playback:
    def __init__(self, entity_index: EntityIndex) -> None:
        self.clips = ClipTable(entity_index)
        self.imposed = ImposedClips(self.clips)
        self._chosen_gaits = ChosenGaits(entity_index, self.clips)
        self._plays_through = np.array([_waits_for_its_clip(stack.state) for stack in entity_index.stacks])

    def choose_clips(self, agents: Agents, tick: int) -> None:
        """Gives each agent its imposed clip, or its state's clip and gesture, or the gait for its speed."""
        if not self.clips.names:
            return
        clips, is_newborn = self.clips, agents.shown_state == NONE
        if is_newborn.any():
            agents.gaits[is_newborn] = clips.draw_gaits(agents.character[is_newborn], agents.key[is_newborn])
        self._chosen_gaits.apply(agents, tick * DT)
        if agents.has_imposed_clips:
            rows, gaits = self._impose_clips(agents, tick)
        else:
            rows, gaits = self._rows_to_reconsider(agents, agents.state_ticks)
        if not len(rows):
            return
        state_clips, is_repeated = self._state_clips(agents, rows, tick)
        chosen = np.where(state_clips != NONE, state_clips, gaits)
        replays = is_repeated & clips.is_once[agents.character[rows], chosen]
        changed = (chosen != agents.clip[rows]) | replays
        self._start_clips(agents, rows[changed], chosen[changed], state_clips[changed] != NONE, tick * DT)
        agents.clip[rows] = chosen
        changed |= self._choose_gestures(agents, rows)
        if agents.has_blends:
            _use_blends(agents, rows[changed | is_newborn[rows]])
        agents.shown_state[rows] = agents.state[rows]

    def advance_clips(self, agents: Agents) -> None:
        if self.clips.names:
            agents.phase += self.advances(agents, slice(None))
            agents.clip_ticks += 1
            rows = np.flatnonzero(agents.gesture != NONE)
            agents.gesture_phase[rows] += self._gesture_phase_steps(agents, rows)

    def at_loop_point(self, agents: Agents, rows: Ints) -> Bools:
        """Returns whose clip reaches the end of a loop in this tick."""
        is_last = _is_last_tick(agents.phase[rows], self.advances(agents, rows))
        if agents.has_riders:
            return np.where(agents.is_gesturing_clip[rows], self.at_gesture_end(agents, rows), is_last)
        return is_last

    def has_just_looped(self, agents: Agents, rows: Ints) -> Bools:
        """Returns for whom `at_loop_point` held in the tick before."""
        advances = self.advances(agents, rows)
        return _is_last_tick(agents.phase[rows] - advances, advances)

    def has_just_touched(self, agents: Agents, rows: Ints) -> Bools:
        """Returns whose clip is nearer to its moment of contact in this tick than in the last or the next."""
        playing = agents.character[rows], agents.clip[rows]
        step = self.clips.cycles_per_second[playing] * agents.tempo[rows] * DT
        # A clip that plays once stays at its end, and must not be there for ever.
        beyond = agents.phase[rows] % 1 - np.minimum(self.clips.contact_share[playing], 1 - step)
        return (beyond >= -step / 2) & (beyond < step / 2)

    def at_gesture_end(self, agents: Agents, rows: Ints) -> Bools:
        return _is_last_tick(agents.gesture_phase[rows], self._gesture_phase_steps(agents, rows))

    def apply_root_motion(self, agents: Agents, velocity: Floats) -> Floats:
        """Sets the velocity of agents whose clip moves them. Returns their turns, and NaN for the rest."""
        turns = np.full(len(agents), np.nan)
        for (character, clip), path in self.clips.paths.items():
            rows = np.flatnonzero((agents.clip == clip) & (agents.character == character))
            share = agents.phase[rows] % 1
            start, facing = root_motion_at(path, share)
            end, end_facing = root_motion_at(path, share + self.advances(agents, rows))
            step = (end - start) * np.exp(1j * (agents.heading[rows] - facing)) * agents.size[rows] / DT
            velocity[rows], turns[rows] = from_complex(step), end_facing - facing
        return turns

    def _impose_clips(self, agents: Agents, tick: int) -> tuple[Ints, Ints]:
        """Plays the imposed clips, and returns what `_rows_to_reconsider` does for the other agents."""
        is_imposed, freed = self.imposed.update(agents, tick)
        np.copyto(agents.shown_state, agents.state, where=is_imposed)
        # One who has been playing a gait goes on with that, unless its state has a clip.
        has_clip = self.clips.clip_choice[agents.character[freed], agents.state[freed]] != NONE
        agents.clip[freed[has_clip | (agents.gaits[freed] != agents.clip[freed, None]).all(axis=1)]] = NONE
        # To have entered a state is what gets an agent's gait worked out, whatever clip its state has.
        plays_gaits = self.imposed.plays_gaits(agents)
        ticks = agents.state_ticks * ~plays_gaits[:, None] if plays_gaits.any() else agents.state_ticks
        rows, gaits = self._rows_to_reconsider(agents, ticks)
        if (changes := plays_gaits[rows] & (gaits != agents.clip[rows])).any():
            self._start_clips(agents, rows[changes], gaits[changes], ~changes[changes], tick * DT)
            agents.clip[rows[changes]] = gaits[changes]
        agents.gesture[plays_gaits] = NONE
        is_free, missed = ~is_imposed[rows], np.setdiff1d(freed, rows) if len(freed) else freed
        return np.append(rows[is_free], missed), np.append(gaits[is_free], agents.gaits[missed, 0])

    def _rows_to_reconsider(self, agents: Agents, state_ticks: Ints) -> tuple[Ints, Ints]:
        """Returns the rows whose clips may change in this tick, and the gait that suits each."""
        clips = self.clips
        tables = clips.clip_choice, clips.natural_speed, clips.run_speed
        states = agents.state, agents.shown_state, state_ticks
        playing = agents.character, agents.gaits, agents.clip, agents.clip_ticks
        effort = np.where(agents.is_aloft, agents.effort, -1.0) if agents.has_non_walkers else np.zeros(0)
        # One who is carried takes no steps.
        velocity = agents.velocity * ~agents.is_attached[:, None] if agents.has_riders else agents.velocity
        # A drift of pace does not make a walker break into a run.
        velocity = velocity / np.maximum(agents.pace, 0.1)[:, None]
        return _find_rows_to_reconsider(tables, states, playing, velocity, agents.size, effort)

    def _state_clips(self, agents: Agents, rows: Ints, tick: int) -> tuple[Ints, Bools]:
        """Returns each state's clip or NONE, drawn anew on entering; and who re-entered its state."""
        clips, character = self.clips, agents.character[rows]
        state, shown_state = agents.state[rows], agents.shown_state[rows]
        choice = clips.clip_choice[character, state]
        has_entered = agents.state_ticks[rows, clips.clip_choice_depth[character, state]] == 0
        state_clips = np.where(choice == NONE, NONE, agents.clip[rows])
        draws = has_entered | (choice != clips.clip_choice[character, shown_state])
        if agents.has_imposed_clips:
            draws |= state_clips == NONE
        state_clips[draws] = clips.draw_state_clips(choice[draws], agents.key[rows[draws]], tick)
        return state_clips, has_entered & (choice != NONE) & (state == shown_state)

    def _start_clips(self, agents: Agents, rows: Ints, chosen: Ints, by_state: Bools, time: float) -> None:
        """Sets the phases of agents whose clip changes.

        Gaits carry their phase on, so that they blend in step. A state's own clip starts at its beginning. A
        newborn is part-way through, so that no two are in step, unless its clip is a lead-in.
        """
        clips, character, phase = self.clips, agents.character[rows], agents.phase[rows]
        is_gait = clips.cycles_per_metre[character, chosen] > 0
        was_gait = clips.cycles_per_metre[character, agents.clip[rows]] > 0
        is_newborn, is_once = agents.shown_state[rows] == NONE, clips.is_once[character, chosen]
        may_restart = ~is_newborn | self._plays_through[agents.state[rows]]
        restarts = is_once | (by_state & ~is_gait & may_restart)
        # Who stands sets off with its feet together, on either one.
        keys = random_numbers.joined_keys(agents.key[rows], phase * 1e6)
        foot, share = np.divmod(2 * random_numbers.uniform(keys, "step"), 1)
        earliest = np.where(time - agents.birth_time[rows] > _AT_ONCE, _FIRST_STEP[0], _EARLIEST_STEP)
        first_step = np.ceil(phase) + foot / 2 + earliest + share * (_FIRST_STEP[1] - earliest)
        sets_off = is_gait & ~was_gait & ~is_newborn
        carried_on = np.where(sets_off, first_step, phase)
        agents.phase[rows] = np.where(restarts, np.ceil(phase) + ONE_SHOT_PHASE_JUMP * is_once, carried_on)
        # A newborn has no clip to hold on to.
        agents.clip_ticks[rows] = np.where(is_newborn, _MIN_HOLD_TICKS, 0)

    def _choose_gestures(self, agents: Agents, rows: Ints) -> Bools:
        """Gives these agents their states' gestures. Returns whose gesture changes or begins again."""
        state, shown_state = agents.state[rows], agents.shown_state[rows]
        chosen = self.clips.gesture[state]
        chosen = np.where(self.clips.is_lacking[agents.character[rows], chosen], NONE, chosen)
        is_once = self.clips.is_once[agents.character[rows], chosen]
        is_repeated = is_once & (state == shown_state) & (agents.state_ticks[rows, -1] == 0)
        is_other = chosen != agents.gesture[rows]
        restarts = (is_other & (is_once | (shown_state != NONE))) | is_repeated
        phase = agents.gesture_phase[rows]
        agents.gesture_phase[rows] = np.where(restarts, np.ceil(phase) + ONE_SHOT_PHASE_JUMP * is_once, phase)
        agents.gesture[rows] = chosen
        return is_other | is_repeated

    def advances(self, agents: Agents, rows: Ints | slice) -> Floats:
        """Returns the share of its clip that each agent will play in this tick."""
        clips, tempo, character = self.clips, agents.tempo[rows], agents.character[rows]
        # One flat index is several times faster than two. NONE leads to a last column all the same.
        playing = character * clips.is_once.shape[1] + agents.clip[rows]
        speed = xy_lengths(agents.velocity[rows]) / agents.size[rows]
        natural, longest = (
            table.take(playing, mode="wrap") for table in (clips.natural_speed, clips.longest_stride)
        )
        share = stride_share(speed, natural, longest, agents.grade[rows])
        stride = np.where(clips.fits_steps.take(character), share / agents.cadence[rows], 1)
        by_time = clips.cycles_per_second.take(playing, mode="wrap")
        by_distance = clips.cycles_per_metre.take(playing, mode="wrap")
        advance = (by_time * tempo + by_distance * speed / stride) * DT
        return _stop_one_shots(agents.phase[rows], advance, clips.is_once.take(playing, mode="wrap"))

    def _gesture_phase_steps(self, agents: Agents, rows: Ints) -> Floats:
        playing = agents.character[rows], agents.gesture[rows]
        advance = self.clips.gestures_per_second[playing] * agents.tempo[rows] * DT
        return _stop_one_shots(agents.gesture_phase[rows], advance, self.clips.is_once[playing])


@jit.kernel()
def _find_rows_to_reconsider(
    tables: tuple[Ints, Floats, Floats],
    states: tuple[Ints, Ints, Ints],
    playing: tuple[Ints, Ints, Ints, Ints],
    velocity: Floats,
    size: Floats,
    effort: Floats,
) -> tuple[Ints, Ints]:
    """Returns the rows to reconsider, and their gaits. `effort` is negative on foot, empty if all are."""
    choice, natural_speed, run_speed = tables
    state, shown_state, state_ticks = states
    characters, gaits, clips, clip_ticks = playing
    rows, suited, found = np.empty(len(state), np.int64), np.empty(len(state), np.int64), 0
    for agent in range(len(state)):
        character, clip = characters[agent], clips[agent]
        idle, walk, run = gaits[agent, 0], gaits[agent, 1], gaits[agent, 2]
        speed = norm(velocity[agent, 0], velocity[agent, 1])
        natural = natural_speed[character, walk] * size[agent]
        start = min(_START_WALKING, _START_OF_NATURAL * natural) if natural > 0 else _START_WALKING
        was_moving = (clip == walk) | (clip == run)
        gait = walk if speed > start * (_STOP_WALKING if was_moving else 1.0) else idle
        gait = run if speed > run_speed[character] * (_STOP_RUNNING if clip == run else 1.0) else gait
        if (was_moving or clip == idle) and clip != NONE and clip_ticks[agent] < _MIN_HOLD_TICKS:
            gait = clip
        flap, glide = gaits[agent, 3], gaits[agent, 4]
        if len(effort) and effort[agent] >= 0 and flap != NONE:
            gait = flap if effort[agent] > (_STOP_FLAPPING if clip == flap else _START_FLAPPING) else glide
            gait = clip if clip in (flap, glide) and clip_ticks[agent] < _MIN_HOLD_TICKS else gait
        # Entering a state at any level sets the innermost counter to 0.
        has_entered = state_ticks[agent, -1] == 0 or state[agent] != shown_state[agent]
        if has_entered or (gait != clip and (clip == NONE or choice[character, state[agent]] == NONE)):
            rows[found], suited[found] = agent, gait
            found += 1
    return rows[:found], suited[:found]


def _use_blends(agents: Agents, rows: Ints) -> None:
    """Gives these agents' changes of clip the lengths that were asked for as they entered their states."""
    is_due = (agents.state_ticks[rows, -1] <= _BLEND_WAIT_TICKS) & (agents.shown_state[rows] != NONE)
    asking = rows[is_due & (agents.next_blend[rows] > 0)]
    agents.unrecorded_blend[asking], agents.next_blend[rows] = agents.next_blend[asking], 0


def _stop_one_shots(phase: Floats, advance: Floats, is_once: Bools) -> Floats:
    """Returns the advances, limited so that a clip that plays once stops just short of its end."""
    if not is_once.any():
        return advance
    return np.where(is_once, (1 - _ROUNDING / 2 - phase % 1).clip(0, advance), advance)


def _is_last_tick(phase: Floats, advance: Floats) -> Bools:
    """Returns whether this tick reaches a loop's end. It is true where nothing plays, as nothing is cut."""
    phase = phase + _ROUNDING
    return (np.floor(phase + advance) > np.floor(phase)) | (advance < _ROUNDING / 100)


def root_motion_at(path: Floats, shares: Floats) -> tuple[Array, Floats]:
    """Returns the position (x + yi) and the facing at these shares of a clip's path, which repeats."""
    loops, share = np.divmod(np.minimum(shares, 2 - _ROUNDING), 1)
    x, y, facing = (np.interp(share, np.linspace(0, 1, len(path)), column) for column in path.T)
    turned = loops * path[-1, 2]
    return loops * complex(*path[-1, :2]) + (x + 1j * y) * np.exp(1j * turned), facing + turned


def _waits_for_its_clip(state: State) -> bool:
    conditions = [*(transition.when for transition in state.transitions), state.ending and state.ending.until]
    return ("clip_ends()",) in conditions
