"""Works out where a character's feet go when it walks straight ahead at an even speed, with feet locked."""

import numpy as np

from ...base.arrays import Bools, Floats, equal_runs, smooth_upper_envelope
from ...base.quaternions import UP, from_axis_angle, rotate
from ..corrections.foot_locking import YAW, plant_feet
from ..posing.skeleton import Steps
from .footfalls import contacts_in_gait

_BEARING_EASES = 0.1  # of a cycle


def step_curves(
    feet: Floats, is_down: Bools, travel: Floats | None, lengths: Floats, direction: float = 0.0
) -> Floats:
    """Returns one clip's part of `Steps.curves`. `feet` is samples x feet x (ankle, toe) x 3.

    Stiff limbs have no columns in `is_down`, and nothing can bend them.
    """
    curves = np.zeros((*feet.shape[:2], Steps.COLUMNS))
    curves[..., Steps.PLACE] = feet[:, :, 0, :2]
    curves[..., Steps.FLOORS] = feet[..., 2].min(axis=0)
    if travel is None:
        curves[..., Steps.CONTACT] = is_down if is_down.size else True
        return curves
    curves[..., Steps.GAIT] = 1
    if not is_down.size:
        curves[..., Steps.CONTACT] = contacts_in_gait(feet, travel, lengths, is_walk=True)
        return curves
    feet = rotate(from_axis_angle(UP, np.array(-direction)), feet)
    offsets, is_down = _steady_lock(feet, is_down, travel, lengths)
    swing = feet[:, :, 0, 0] - feet[:, :, 0, 0].mean(axis=0) + offsets[..., 0]
    for leg in range(swing.shape[1]):
        curves[:, leg, Steps.SWING] = swing[:, leg] - _roll(swing[:, leg], is_down[:, leg], travel)
    offsets[..., :YAW] = rotate(from_axis_angle(UP, np.array(direction)), offsets[..., :YAW])
    curves[..., Steps.LOCK] = offsets
    count = len(feet) - 1
    for leg, contacts in enumerate(np.tile(is_down[:-1], (3, 1)).T * 1.0):
        bearing = smooth_upper_envelope(contacts, round(_BEARING_EASES * count))
        curves[:, leg, Steps.BEARING] = bearing[count : 2 * count + 1]
        # A half on its first and last sample, beyond which the foot is no longer still.
        eased = contacts * (1 + np.roll(contacts, 1) * np.roll(contacts, -1)) / 2
        curves[:, leg, Steps.CONTACT] = eased[count : 2 * count + 1]
    return curves


def footwork_curves(feet: Floats, is_down: Bools, *, travels: bool) -> Floats:
    """Returns `step_curves` for a start, a stop or a turn, whose feet are held as a gait's are."""
    curves = step_curves(feet, is_down, None, np.zeros(0))
    curves[..., Steps.GAIT], curves[..., Steps.BEARING] = 1, is_down
    curves[..., Steps.SWING] = (feet[:, :, 0, 0] - feet[:, :, 0, 0].mean(axis=0)) * travels
    return curves


def _roll(swing: Floats, is_down: Bools, travel: Floats) -> Floats:
    """Returns how far an ankle goes on while its foot rolls over the ground, in a stride of any length."""
    count = len(swing) - 1
    loop, sample = np.divmod(np.arange(3 * count), count)
    rolled, is_down = swing[sample] + travel[sample] + loop * travel[-1], is_down[sample]
    for first, stop in equal_runs(is_down):
        rolled[first:stop] -= np.median(rolled[first:stop])
    down = np.flatnonzero(is_down)
    return np.interp(np.arange(count, 2 * count + 1), down, rolled[down]) if len(down) else 0 * swing


def _steady_lock(feet: Floats, is_down: Bools, travel: Floats, lengths: Floats) -> tuple[Floats, Bools]:
    """Returns the foot lock's offsets and contacts in the middle one of three loops, each of a second."""
    count = len(feet) - 1
    loop, sample = np.divmod(np.arange(3 * count + 1), count)
    walked, is_down = feet[sample] - [0, 0, 1] * feet.min(axis=0), is_down[sample]
    walked[..., 0] += (loop * travel[-1] + travel[sample])[:, None, None]
    always = np.ones(len(sample), bool)
    offsets = plant_feet(walked, np.zeros(len(sample)), is_down, always, ~always, lengths, float(count))
    return offsets[count : 2 * count + 1], is_down[count : 2 * count + 1]
