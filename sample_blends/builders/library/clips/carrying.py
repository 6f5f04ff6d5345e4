"""Lifting a box from the floor, holding it and putting it down."""

from collections.abc import Iterator

from ..clip import Clip, clip
from ..controls import OPEN, Arm, Foot, Hold, held
from ..motion import loop, way_in, way_out
from .poses import ON_BOX, STANDING

HOLDING_IT = STANDING.but(lean=-4, ahead=0.02, nod=5).arms(ON_BOX, ON_BOX)
KNEES_APART = Foot(knee_out=16)
STOOPING = (
    STANDING.weight(0).but(lean=32, pitch=6, ahead=-0.1, up=-0.17, nod=14).legs(KNEES_APART, KNEES_APART)
)
SQUATTING = STOOPING.but(lean=60, pitch=8, ahead=-0.2, up=-0.46, nod=4)
AT_THE_BOX = Hold((0.2, 0.37, 0.32), (-0.05, 0.6, -1), (-1, 0, 0), (0.6, -1, 0))


def clips() -> Iterator[Clip]:
    left, right = HOLDING_IT.weight(0.6), HOLDING_IT.weight(-0.7)
    hitched = ON_BOX._replace(elbow=ON_BOX.elbow + 9, shrug=5)
    holding = loop(
        6,
        (0, left),
        (1.4, left.but(look=18)),
        (2.4, left.but(look=15, up=-0.004)),
        (2.75, HOLDING_IT.but(up=-0.035, lean=-1, nod=10)),
        (3.05, HOLDING_IT.but(lean=-6).arms(hitched, hitched)),
        (3.7, right),
        (4.9, right.but(look=-14)),
    ).alive("carry")
    reaching = STOOPING.both(Arm(38, 15, 6, 24, 5, 0, grip=OPEN))
    gripping = SQUATTING.both(held(AT_THE_BOX, ON_BOX.grip))
    let_go = SQUATTING.but(lean=57).both(held(AT_THE_BOX._replace(at=(0.25, 0.36, 0.36)), OPEN))
    low = ON_BOX._replace(swing=ON_BOX.swing + 28, elbow=46)
    lifting = STOOPING.but(lean=26, nod=2).arms(low, low)
    yield clip("Carry", holding, lead_in="Pick Up", lead_out="Put Down")
    down = (0, STANDING), (0.2, STANDING.but(nod=18, lean=5)), (0.6, reaching), (1.0, let_go), (1.2, gripping)
    yield clip(
        "Pick Up",
        way_in(holding, 2.5, *down, (1.35, gripping.but(lean=57, up=-0.48, nod=-6)), (1.9, lifting)),
    )
    up = (
        (1.2, gripping),
        (1.45, let_go),
        (1.95, STOOPING.but(lean=25).both(Arm(20, 11, 12, 26))),
        (2.6, STANDING),
    )
    yield clip("Put Down", way_out(holding, (0.6, lifting.but(nod=14)), *up))
