"""Tells a vehicle's front from its back. It stands on Z = 0, with its middle at the origin."""

import numpy as np

from ....base.arrays import Floats
from .discs import Disc
from .pieces import Pieces

_FRONT_WORDS = "front fl fr lf rf headlight headlights headlamp bonnet hood grille windshield windscreen fork"
_REAR_WORDS = "rear back rl rr lr bl br tail taillight taillights trunk boot exhaust spoiler"


def forward_evidence(pieces: Pieces, surface: Floats, wheels: list[Disc], steering: Disc | None) -> float:
    """Returns a sum of clues, which is above 0 if the front is towards +X. `surface` has no wheels."""
    length = float(np.ptp(pieces.vertices[:, 0]))
    hubs = np.array([wheel.center for wheel in wheels])
    front, rear = (
        [wheel for wheel in wheels if abs(wheel.center[0] - end) < 0.5 * wheel.radius]
        for end in (hubs[:, 0].max(), hubs[:, 0].min())
    )
    ends = pieces.mean(pieces.vertices)[:, 0] / length
    named = pieces.named(_FRONT_WORDS).astype(float) - pieces.named(_REAR_WORDS)
    # The name of the whole, such as "Front loader", says nothing of its ends.
    named *= np.minimum(pieces.share_of_part(ends > 0), pieces.share_of_part(ends < 0)) < 0.1
    evidence = 8 * _vote(float(named @ (ends * pieces.sizes) / (np.abs(named) @ pieces.sizes + 1)), 0.15)
    # The driven wheels are the larger, the wider and the more.
    evidence += 2 * _vote(np.log(rear[0].radius / front[0].radius), 0.2)
    evidence += 1.5 * _vote(np.log((rear[0].width + 1e-9) / (front[0].width + 1e-9)), 0.4)
    evidence += 2 * _vote(((hubs[:, 0].max() + hubs[:, 0].min()) / 2 - hubs[:, 0].mean()) / length, 0.06)
    if min(len(front), len(rear)) == 1:
        evidence += 3 * _vote(_widest_above(surface, 0.6) / length, 0.1)
        evidence += _vote(surface[surface[:, 2].argmax(), 0] / length, 0.2)
    if max(len(front), len(rear)) > 1:
        evidence += _car_evidence(surface, hubs[:, 0], length)
    if steering:
        # Its column rises towards the driver.
        evidence -= 4 * _vote(steering.axis[0] * steering.axis[2], 0.15)
    return evidence


def _car_evidence(surface: Floats, axles: Floats, length: float) -> float:
    """Weighs the overhangs, the mirrors, the windscreen, and a roof behind a bonnet or a cab at one end."""
    evidence = 1.5 * _vote((axles.max() + axles.min()) / length, 0.08)
    evidence += 1.5 * _vote(_widest_above(surface, 0.45) / length, 0.1)
    shares = surface[:, 2] / np.quantile(surface[:, 2], 0.98)
    belt, (low, high) = (
        np.quantile(surface[shares > least, 0] / length, [0.05, 0.95]) for least in (0.7, 0.9)
    )
    # A windscreen slopes more than a rear window does.
    evidence += 1.2 * _vote(belt.sum() - low - high, 0.04)
    is_cab = high - low < 0.36 and abs(high + low) / 2 > 0.2
    return evidence + 2.2 * _vote((high + low) / 2, 0.1) * (1 if is_cab else -1)


def _widest_above(surface: Floats, share: float) -> float:
    """Returns the X of what sticks out above this share of the height, such as mirrors, or else 0."""
    upper = surface[surface[:, 2] > share * surface[:, 2].max()]
    # They are on both sides, as a spare wheel is not.
    widest = upper[np.abs(upper[:, 1]) >= 0.94 * min(upper[:, 1].max(), -upper[:, 1].min()), 0]
    return float(np.median(widest)) if np.ptp(widest) < 0.2 * np.ptp(surface[:, 0]) else 0.0


def _vote(amount: float, telling: float) -> float:
    """Returns from -1 to 1, which it reaches at an amount that is `telling`."""
    return float(np.clip(amount / telling, -1, 1))
