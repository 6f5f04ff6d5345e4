"""Brain functions for time, waiting, chance and noise. All use seconds, so the frame rate does not matter."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT, TICK_EPSILON, TICK_RATE
from ..language.call import Call
from ..language.registry import Registry


def _ticks_in_state(call: Call) -> Ints:
    return call.table.state_ticks[:, call.depth][call.rows]


def register(registry: Registry) -> None:
    registry.topic = "Time"

    @registry.variable("dt", "number")
    def dt(call: Call) -> float:
        """Seconds in a tick. Multiply a rate per second by it."""
        return call.dt

    @registry.variable("time", "number")
    def time(call: Call) -> float:
        """Seconds since the first frame; negative in the pre-roll."""
        return call.time

    @registry.variable("state_time", "number")
    def state_time(call: Call) -> Floats:
        """Seconds in this state. In a meta state, since that one was entered."""
        return _ticks_in_state(call) / TICK_RATE

    @registry.variable("state_ticks", "number")
    def state_ticks(call: Call) -> Ints:
        """The in-state counter: ticks in this state. It is 0 on entering, and 1 when first performed."""
        return _ticks_in_state(call)

    @registry.sense("wait", "boolean", seconds="number")
    def wait(call: Call, seconds: Floats) -> Bools:
        """True once the caller has been in this state for so many seconds."""
        return _ticks_in_state(call) >= seconds * TICK_RATE - TICK_EPSILON

    @registry.sense("wait", "boolean", least="number", most="number")
    def wait_random(call: Call, least: Floats, most: Floats) -> Bools:
        """True after a random time in this state, which is drawn anew on each visit to the state."""
        visits = random_numbers.joined_keys(call.keys, call.world.tick - _ticks_in_state(call))
        return wait(call, least + (most - least) * random_numbers.uniform(visits, call.site.key))

    @registry.sense("every", "boolean", seconds="number")
    def every(call: Call, seconds: Floats) -> Bools:
        """True for one tick each time that so many more seconds have passed in this state."""
        ticks, period = _ticks_in_state(call), np.maximum(seconds * TICK_RATE, 1)
        periods_before = np.floor((ticks - 1 + TICK_EPSILON) / period)
        return (ticks > 0) & (np.floor((ticks + TICK_EPSILON) / period) > periods_before)

    @registry.function("approach", "number", x="number", aim="number", seconds="number")
    def approach(x: Floats, aim: Floats, seconds: Floats) -> Floats:
        """One tick of easing: `x = approach(x, aim, 2)` closes 63% of the gap in every 2 seconds."""
        return aim + (x - aim) * np.exp(-DT / np.maximum(seconds, 1e-9))

    registry.topic = "Chance"

    @registry.sense("chance", "boolean", per_second="number")
    def chance_per_second(call: Call, per_second: Floats) -> Bools:
        """True at random, so many times a second on average."""
        return call.random() < -np.expm1(-np.maximum(per_second, 0) * DT)

    @registry.sense("probability", "boolean", share="number")
    def probability(call: Call, share: Floats) -> Bools:
        """True in this share, from 0 to 1, of the times that it is asked. For one decision, as in `enter`."""
        return call.random() < share

    @registry.sense("random", "number", low="number", high="number")
    def random(call: Call, low: Floats, high: Floats) -> Floats:
        """A fresh random number on each tick, spread evenly between the two."""
        return low + (high - low) * call.random()

    @registry.sense("noise", "number", x="number")
    def noise_per_caller(call: Call, x: Floats) -> Floats:
        """Wanders smoothly between -1 and 1 as `x` grows, turning about once a unit. Each caller
        has its own."""
        keys = random_numbers.joined_keys(call.keys, np.array([call.site.key], np.uint64))
        return random_numbers.noise(keys, x[:, None])

    @registry.sense("noise", "number", point="vector")
    def shared_noise(call: Call, point: Floats) -> Floats:
        """Smooth noise between -1 and 1 over space, alike for everyone: neighbours get similar values."""
        key = random_numbers.key_of(call.world.scene.seed, "noise")
        return random_numbers.noise(np.full(call.count, key, np.uint64), point)
