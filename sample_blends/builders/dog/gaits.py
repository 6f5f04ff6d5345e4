"""The numbers of the trot and the gallop. A phase runs from 0 to 1, starting as the left hind paw lands."""

from dataclasses import replace

from ..horse.gaits import Beat, Gait, Swing
from .skeleton import DOG

# Diagonal pairs of paws land together.
TROT = Gait(
    skeleton=DOG,
    speed=1.9,
    frames=12,
    beats=2,
    landings={("hind", "L"): 0, ("fore", "R"): 0, ("hind", "R"): 0.5, ("fore", "L"): 0.5},
    stance=0.42,
    reach={"fore": 0.2, "hind": 0.22},
    sink=-12,
    swings={
        "fore": (
            Swing(0.22, 0.19, 0.08, 100, 60),
            Swing(0.55, -0.05, 0.1, 85, 80),
            Swing(0.85, -0.22, 0.06, 5, 15),
        ),
        "hind": (Swing(0.22, 0.19, 0.07, 85), Swing(0.55, -0.03, 0.07, 60), Swing(0.85, -0.23, 0.03, 6)),
    },
    rise=Beat(-0.028, 0.011, 0.46),
    pitch=Beat(0.5, 0.6, 0.3),
    tuck=Beat(0, 0, 0),
    neck=Beat(10, 2, 0.25),
    nod=Beat(2, 1.5, 0.3),
    tail=Beat(85, 5, 0.1),
    roll=3.0,
)

# A rotary gallop: the footfalls go round the body. It flies twice, stretched out and then gathered.
GALLOP = Gait(
    skeleton=DOG,
    speed=6.0,
    frames=9,
    beats=1,
    landings={("hind", "L"): 0, ("hind", "R"): 0.12, ("fore", "R"): 0.42, ("fore", "L"): 0.55},
    stance=0.19,
    reach={"fore": 0.19, "hind": 0.24},
    sink=-20,
    swings={
        "fore": (
            Swing(0.14, 0.27, 0.12, 120, 35),
            Swing(0.38, 0.1, 0.2, 150, 95),
            Swing(0.62, -0.22, 0.24, 50, 70),
            Swing(0.84, -0.33, 0.17, -30, 10),
        ),
        "hind": (
            Swing(0.16, 0.33, 0.17, 120),
            Swing(0.38, 0.27, 0.21, 125),
            Swing(0.64, -0.1, 0.14, 65),
            Swing(0.87, -0.31, 0.08, -5),
        ),
    },
    rise=Beat(-0.045, 0.02, 0.72),
    pitch=Beat(0.5, 5, 0.66),
    tuck=Beat(3, 14, 0.92),
    neck=Beat(30, 6, 0.66),
    nod=Beat(3, 3, 0.72),
    tail=Beat(58, 14, 0.7),
    roll=1.0,
)

# The last strides to a ball: shorter, and with the muzzle near the ground.
LUNGE = replace(GALLOP, speed=4.27, stance=0.26, neck=Beat(84, 3, 0.16), nod=Beat(24, 2, 0.2))
