"""Places: seats, queues, chats, spots and bus stops, which agents visit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..base.values import Range
from .settings import Unit, setting

if TYPE_CHECKING:
    from .model import Entity

PLACE_KINDS = {
    "seat": "People walk up, turn, sit down, stay and get up",
    "queue": "People line up along a curve, and are served at its head or at its counters",
    "chat": "People stand in circles and talk",
    "spot": "People stand, face something and play a clip",
    "stop": "Buses halt here. People wait, get on, and get off at a later stop",
}
# Seconds, by kind, at a place that gives no stay.
DEFAULT_STAYS = {
    "seat": Range(20, 60),
    "queue": Range(4, 8),
    "chat": Range(15, 45),
    "spot": Range(8, 20),
    "stop": Range(5, 9),
}
# The library's clips, by kind, at a place that names none. Each visitor draws one.
USUAL_CLIPS = {
    "seat": ("Seated Idle", "Seated Idle", "Seated Phone"),
    "spot": ("Idle", "Arms Folded", "Hands On Hips", "Look Around", "Phone"),
    "chat": ("Talk",),
    "stop": ("Idle", "Arms Folded", "Look Around", "Phone"),
}
PAY, CHECK_WATCH, LISTEN, LAUGH, ALONE_CLIP = "Pay", "Check Watch", "Listen", "Laugh", "Look Around"
QUEUE_CLIPS = ("Queue", "Restless", CHECK_WATCH, "Queue", "Phone", "Arms Folded")  # for those who wait
SEATED_TALK_CLIPS = ("Seated Talk", "Seated Listen")  # for friends
LOOKING_AWAY_CLIPS = ("Seated Phone", "Phone", "Look Around")  # not for those who face something
SEAT_HEIGHTS = Range(0.1, 1.5)  # metres


@dataclass(frozen=True, eq=False, kw_only=True)
class Place:
    entity: "Entity"  # its name and groups; it lies amid its points, or at a queue's head
    kind: str = setting("seat", "Kind", "What people do here", choices=PLACE_KINDS)
    # On the floor, n x 3: the slots of a seat or a spot, a queue's counters if any, or the centres of chats.
    points: Floats
    curve: Floats | None = None  # a queue's, n x 3, from its head to its tail
    headings: Floats | None = None  # one for each point, or just one for a queue with no counters
    face: str | tuple[float, ...] | None = None  # an entity or a point that all face, in place of headings
    seat_height: float = setting(
        0.45,
        "Seat Height",
        "How high the seat is above the floor",
        low=SEAT_HEIGHTS.min,
        high=SEAT_HEIGHTS.max,
        unit=Unit.METRES,
    )
    seat_heights: Floats | None = None  # one for each point, in place of `seat_height`
    spacing: float = setting(
        0.75, "Spacing", "How far apart people stand in a queue", low=0.4, high=10, unit=Unit.METRES
    )
    capacity: int | None = setting(
        None, "Capacity", "The most people who use it at once", low=1, high=limits.SLOTS
    )
    appeal: float = setting(
        1, "Appeal", "How much it draws those who choose a place. At 0, nobody chooses it", low=0, high=100
    )
    in_use: float = setting(
        0.4,
        "In Use",
        "The share of it that is taken from the start, by agents who choose places for themselves",
        unit=Unit.SHARE,
    )
    stay: Range | None = None  # seconds at a slot; None for what is usual at its kind of place
    used_by: tuple[str, ...] = ()  # groups; with none, everyone
    served_by: tuple[str, ...] = ()  # the groups of vehicles that halt at a stop; with none, the buses
    clips: tuple[str, ...] = ()  # each visitor plays one; with none, the library's
    next: tuple[str, ...] = ()  # the targets and places that its visitors go on to: the quickest of these

    @property
    def name(self) -> str:
        return self.entity.name

    @property
    def stay_seconds(self) -> Range:
        """The least and the most seconds of a stay."""
        return self.stay or DEFAULT_STAYS[self.kind]

    @property
    def slot_heights(self) -> Floats:
        """The height of the seat at each point."""
        return np.full(len(self.points), self.seat_height) if self.seat_heights is None else self.seat_heights
