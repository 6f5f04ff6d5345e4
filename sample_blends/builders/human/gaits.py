"""The numbers of the walk and the jog. A phase runs from 0 to 1, starting as the heel lands."""

from dataclasses import dataclass

from ..curves import Keys

FPS = 24


@dataclass(frozen=True, kw_only=True)
class Gait:
    """Lengths are in metres and angles in degrees. A swing goes that far to either side of its mean."""

    speed: float  # m/s
    frames: int

    heel_ahead: float  # of the hips, as it lands
    half_track: float  # from the line of travel to each heel
    toe_out: float
    stance_pitch: Keys  # of the foot, from heel strike to toe-off, which ends the stance
    toe_roll: float  # the toe's pitch at toe-off, gained between the last two of those keys
    swing_pitch: Keys
    swing_leg: Keys  # the line from hip to ankle, forwards of vertical
    swing_knee: Keys

    hips_drop: float  # mean, below the rest pose
    bob: float
    highest_at: float  # phase
    sway: float
    pelvis_turn: float
    pelvis_list: float
    lean: float
    chest_turn: float

    arm_mean: float
    arm_swing: float
    arm_spread: float
    arm_twist: float
    arm_forward_at: float  # phase of the leg on the same side
    elbow_mean: float
    elbow_swing: float

    @property
    def stride(self) -> float:
        return self.speed * self.frames / FPS

    @property
    def toe_off(self) -> float:
        return self.stance_pitch[-1][0]


WALK = Gait(
    speed=1.34,
    frames=26,
    heel_ahead=0.262,
    half_track=0.058,
    toe_out=6,
    stance_pitch=((0, -20), (0.11, 0), (0.27, 0), (0.41, 6.5), (0.5, 22), (0.6, 57)),
    toe_roll=31,
    swing_pitch=((0.68, 64), (0.8, 20), (0.93, -16)),
    swing_leg=((0.74, -16), (0.86, 9), (0.96, 21.2)),
    swing_knee=((0.72, 63), (0.86, 37), (0.975, 7)),
    hips_drop=0.025,
    bob=0.0145,
    highest_at=0.262,
    sway=0.018,
    pelvis_turn=5,
    pelvis_list=3,
    lean=2.5,
    chest_turn=4.5,
    arm_mean=-4,
    arm_swing=16,
    arm_spread=9.5,
    arm_twist=5,
    arm_forward_at=0.5,
    elbow_mean=22,
    elbow_swing=11,
)

RUN = Gait(
    speed=3.1,
    frames=18,
    heel_ahead=0.205,
    half_track=0.045,
    toe_out=4,
    stance_pitch=((0, -12), (0.06, 0), (0.15, 0), (0.25, 17), (0.34, 52)),
    toe_roll=18,
    swing_pitch=((0.44, 86), (0.58, 88), (0.76, 34), (0.91, -9)),
    swing_leg=((0.43, -38), (0.6, -37), (0.8, 6), (0.94, 21)),
    swing_knee=((0.44, 39), (0.65, 98), (0.82, 62), (0.96, 15)),
    hips_drop=0.046,
    bob=0.032,
    highest_at=0.4,
    sway=0.01,
    pelvis_turn=4,
    pelvis_list=3.5,
    lean=9,
    chest_turn=11,
    arm_mean=-15,
    arm_swing=27,
    arm_spread=15,
    arm_twist=12,
    arm_forward_at=0.38,
    elbow_mean=104,
    elbow_swing=9,
)
