"""The rest pose, in metres. The dog faces -Y, and stands 0.6 m at the withers.

It has the horse's bones, so that it can share its gaits' code: a paw is a pastern and a hoof.
"""

from ..horse.skeleton import Skeleton, joints_at

TRACK = 0.068  # from the middle to each leg

DOG = Skeleton(
    backbone=joints_at(
        0, (0.24, 0.52), (0.09, 0.51), (-0.06, 0.5), (-0.23, 0.51), (-0.3, 0.6), (-0.36, 0.69), (-0.6, 0.65)
    ),
    tail=joints_at(0, (0.31, 0.545), (0.41, 0.49), (0.49, 0.4), (0.56, 0.3)),
    legs={
        "fore": joints_at(
            TRACK,
            *((-0.18, 0.56), (-0.275, 0.44), (-0.175, 0.325), (-0.195, 0.115)),
            *((-0.2, 0.045), (-0.225, 0.02), (-0.265, 0)),
        ),
        "hind": joints_at(
            TRACK, (0.24, 0.51), (0.145, 0.34), (0.3, 0.17), (0.285, 0.045), (0.26, 0.02), (0.22, 0)
        ),
    },
    size=0.4,
)
