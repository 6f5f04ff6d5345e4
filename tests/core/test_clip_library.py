"""The built-in clips, as they are shipped: whole, grounded, smooth, and like captured people."""

import functools
import json
import re
import tomllib

import numpy as np
import pytest
from gaits.figures import figures_of, library_stride, table
from scipy.spatial import ConvexHull

from hanibal.sim_core.animation.retargeting.library import LIBRARY_FILE, joint_positions, read_library
from hanibal.sim_core.base import quaternions
from support import CHECKOUT

CAPTURED = json.loads((CHECKOUT / "tests" / "fixtures" / "captured_gaits.json").read_text(encoding="utf-8"))
FALLS = ("Fall Back", "Fall Forward", "Fall Left", "Fall Right", "Die")
ON_THE_FLOOR = (*FALLS, "Get Up From Back", "Get Up From Front")
AIRBORNE = ("Jog", "Run", "Jump")
SIDES = ("left", "right")
RESTING_PARTS = ("hips", "head", *(side + end for side in SIDES for end in ("(Foot|Toes)", "(Hand|.*al$)")))


@pytest.fixture(scope="module")
def library():
    return read_library()


@functools.cache
def joints_of(name):
    return joint_positions(read_library(), read_library().clips[name])


def skin_of(name, *slots):
    """Returns the points of the slots whose names match, as samples x points x 3."""
    library = read_library()
    chosen = [index for index, slot in enumerate(library.slots) if re.search("|".join(slots), slot)]
    points = np.flatnonzero(np.isin(library.owners, chosen))
    owners = library.owners[points]
    offsets = library.skin[points] - library.rest[owners]
    return joints_of(name)[:, owners] + quaternions.rotate(library.clips[name].rotations[:, owners], offsets)


def joint(name, slot):
    return joints_of(name)[:, read_library().slots.index(slot)]


def rate_of(clip):
    return (len(clip.hips) - 1) / clip.seconds


def relative(first, second):
    """Returns the turns from one set of rotations to another, as axes whose lengths are degrees."""
    turns = quaternions.multiply(quaternions.inverse(first), second)
    sines = quaternions.norm(turns[..., 1:])
    degrees = np.degrees(2 * np.arctan2(sines, np.abs(turns[..., 0])))
    return turns[..., 1:] * (np.copysign(degrees, turns[..., 0]) / np.maximum(sines, 1e-12))[..., None]


def over(limit, values):
    return {name: round(float(value), 4) for name, value in values.items() if value > limit}


def seam(first, second):
    """Returns by how much joints jump, in metres, and change speed, in m/s, from one clip to the next."""
    clips = read_library().clips
    before, after = joints_of(first), joints_of(second)
    travel = clips[first].hips[-1] - clips[first].hips[0] if clips[first].motion == "DISTANCE" else 0
    # These one-sided differences are exact for a steady acceleration.
    ending = (3 * before[-1] - 4 * before[-2] + before[-3]) * rate_of(clips[first]) / 2
    starting = (4 * after[1] - 3 * after[0] - after[2]) * rate_of(clips[second]) / 2
    return quaternions.norm(before[-1] - travel - after[0]).max(), quaternions.norm(ending - starting).max()


def test_the_file_is_small_and_no_two_clips_answer_to_one_name(library):
    names = [each.casefold() for name, clip in library.clips.items() for each in (name, *clip.aliases)]
    assert len(names) == len(set(names))
    assert sorted(clip.role for clip in library.clips.values() if clip.role != "NONE") == [
        "IDLE",
        "RUN",
        "WALK",
    ]
    assert len(library.clips) >= 40 and LIBRARY_FILE.stat().st_size < 700_000


def test_it_has_every_clip_that_the_samples_ask_of_a_person(library):
    asked = set()
    for path in ("scenes/street", "scenes/dogs", "brains/knight", "brains/duellist"):
        text = (CHECKOUT / "sample_blends" / f"{path}.toml").read_text(encoding="utf-8")
        asked |= set(re.findall(r'^(?:clip|gesture) = "(.+)"', text, re.MULTILINE))
    stadium = tomllib.loads((CHECKOUT / "sample_blends/scenes/stadium.toml").read_text(encoding="utf-8"))
    asked |= set(stadium["character"]["Red Man"]["clip"])
    assert len(asked) > 20 and asked <= set(library.clips)


def test_nothing_goes_into_the_floor_and_only_runs_and_jumps_leave_it(library):
    lowest = {
        name: skin_of(name, "." if name in ON_THE_FLOOR else "Foot|Toes")[..., 2].min(axis=1)
        for name in library.clips
    }
    assert over(0.004, {name: -heights.min() for name, heights in lowest.items()}) == {}
    assert set(over(0.006, {name: heights.max() for name, heights in lowest.items()})) == set(AIRBORNE)


def test_a_foot_that_is_down_does_not_slide(library):
    slides = {}
    for name in set(library.clips) - set(ON_THE_FLOOR):
        for side in SIDES:
            sole = skin_of(name, f"{side}(Foot|Toes)")
            is_down = np.maximum(sole[1:, :, 2], sole[:-1, :, 2]) < 0.001
            moves = np.where(is_down, quaternions.norm(np.diff(sole[..., :2], axis=0)), np.inf).min(axis=1)
            assert is_down.any(axis=1).mean() > 0.15, name
            slides[name, side] = moves[np.isfinite(moves)].max()
    assert over(0.002, slides) == {}


def test_loops_close_and_their_ways_meet_them_in_position_and_speed(library):
    pairs = [(name, name) for name, clip in library.clips.items() if clip.play == "LOOP"]
    pairs += [(clip.lead_in, name) for name, clip in library.clips.items() if clip.lead_in]
    pairs += [(name, clip.lead_out) for name, clip in library.clips.items() if clip.lead_out]
    pairs += [("Fall Back", "Get Up From Back"), ("Die", "Get Up From Back")]
    pairs += [("Fall Forward", "Get Up From Front")]
    seams = {pair: seam(*pair) for pair in pairs}
    assert over(0.001, {pair: jump for pair, (jump, _) in seams.items()}) == {}
    # A gait begins as its heel strikes, which stops that foot.
    limits = {pair: 1.5 if library.clips[pair[0]].motion == "DISTANCE" else 0.3 for pair in pairs}
    assert over(1, {pair: kink / limits[pair] for pair, (_, kink) in seams.items()}) == {}


def test_every_clip_that_plays_once_starts_and_ends_where_another_can_take_over(library):
    rests = [joints_of(name)[0] for name, clip in library.clips.items() if clip.play == "LOOP"]
    rests += [joints_of(name)[-1] for name in FALLS]
    gaps = {
        (name, end): quaternions.norm(joints_of(name)[end] - np.array(rests)).max(axis=1).min()
        for name in library.clips
        for end in (0, -1)
        if library.clips[name].play == "ONCE"
    }
    assert over(0.001, gaps) == {}


def test_no_joint_pops(library):
    """A joint's turn may change by so many degrees from one 48th of a second to the next."""
    changes = {}
    for name, clip in library.clips.items():
        local = quaternions.multiply(
            quaternions.inverse(clip.rotations[:, library.parents[1:]]), clip.rotations[:, 1:]
        )
        change = quaternions.norm(np.diff(relative(local[:-1], local[1:]), axis=0)).max()
        limit = 32 if name in AIRBORNE else 14 if name in FALLS else 8
        changes[name] = change * (rate_of(clip) / 48) ** 2 / limit
    assert over(1, changes) == {}


def test_joints_keep_within_a_person_s_range(library):
    most = {"spine": 30, "chest": 30, "neck": 45, "head": 40, "Shoulder": 40, "LowerArm": 152, "Hand": 100}
    most |= {"UpperLeg": 140, "LowerLeg": 155, "Foot": 65, "Toes": 65}
    rotations = np.concatenate([clip.rotations for clip in library.clips.values()])
    names = np.repeat(list(library.clips), [len(clip.hips) for clip in library.clips.values()])
    beyond = {}
    for index, slot in enumerate(library.slots):
        if limit := most.get(re.sub("left|right", "", slot)):
            turns = relative(rotations[:, library.parents[index]], rotations[:, index])
            beyond[slot, names[quaternions.norm(turns).argmax()]] = quaternions.norm(turns).max() - limit
            # A knee bends about +Y and an elbow about -Y, and neither bends backwards.
            if "Lower" in slot:
                bend = turns[:, 1] * (1 if "Leg" in slot else -1)
                beyond[slot, "backwards", names[bend.argmin()]] = -bend.min() - 3
    assert over(0, beyond) == {}


def test_hands_and_forearms_stay_out_of_the_body(library):
    """Flesh and clothes give a little, and a bone's rigid hull is fuller than the skin."""
    parts = [library.slots.index(slot) for slot in ("hips", "spine", "chest", "head")]
    parts += [library.slots.index(side + "UpperLeg") for side in SIDES]
    hulls = [
        ConvexHull(library.skin[library.owners == part] - library.rest[part]).equations for part in parts
    ]
    probes = [i for i, slot in enumerate(library.slots) if re.search("LowerArm|Hand|MiddleP|MiddleD", slot)]
    depths = {}
    for name, clip in library.clips.items():
        joints = joints_of(name)[::3]
        for part, planes in zip(parts, hulls, strict=True):
            turned = quaternions.inverse(clip.rotations[::3, part, None])
            points = quaternions.rotate(turned, joints[:, probes] - joints[:, part, None])
            depths[name, library.slots[part]] = -(points @ planes[:, :3].T + planes[:, 3]).max(axis=2).min()
    assert over(0.015, depths) == {}


@pytest.mark.parametrize("name", FALLS)
def test_a_fall_gathers_speed_no_faster_than_gravity_lets_it_and_ends_lying_still(library, name):
    clip = library.clips[name]
    falling = -np.diff(clip.hips[:, 2]) * rate_of(clip)
    assert 2 < falling.max() < np.sqrt(2 * 9.81 * clip.hips[0, 2])
    assert (falling[4:] - falling[:-4]).max() * rate_of(clip) / 4 < 1.15 * 9.81
    assert skin_of(name, "hips|spine|chest|Shoulder|UpperArm")[-1, :, 2].min() < 0.005
    assert max(skin_of(name, part)[-1, :, 2].min() for part in RESTING_PARTS) < 0.03
    assert np.abs(joints_of(name)[-1] - joints_of(name)[-4]).max() < 0.001


@pytest.mark.parametrize("name", ["Clap Loop", "Seated Clap Loop"])
def test_clapping_palms_meet(name):
    gap = skin_of(name, "leftHand")[..., 1].min(axis=1) - skin_of(name, "rightHand")[..., 1].max(axis=1)
    assert abs(gap.min()) < 0.005 and gap.max() > 0.1


def test_the_seat_and_the_throw_suit_the_samples():
    assert skin_of("Sit", "hips")[0, :, 2].min() == pytest.approx(0.435, abs=0.025)
    fingers = joint("Throw", "rightMiddleProximal")
    assert fingers[round(0.48 * (len(fingers) - 1))] == pytest.approx((0.55, -0.22, 1.05), abs=0.15)


@pytest.mark.parametrize("gait", ["Walk", "Run"])
def test_the_gait_has_the_figures_of_captured_people(library, gait):
    """The walk has three captures' range to lie in. The run has one capture, and so a wider margin."""
    share, least_margin = {"Walk": (0.05, 3), "Run": (0.15, 6.5)}[gait]
    beyond = {}
    for name, value in figures_of(library_stride(library, gait)).items():
        least, most = CAPTURED[gait][name]
        margin = share * most if name.startswith("Bounce") else max(share * most, least_margin)
        beyond[name] = max(least - value, value - most) - margin
    assert over(0, beyond) == {}


def test_the_manual_lists_every_clip_and_has_today_s_figures(library):
    page = (CHECKOUT / "docs" / "clip-library.md").read_text(encoding="utf-8")
    listed = set(re.split(r"\s*[,|()†]\s*", page))
    for stem in re.findall(r"(\w[\w ]*?)(?: Loop)?†", page):
        listed |= {f"{stem} In", f"{stem} Out"}
    assert [name for name in library.clips if name not in listed] == []
    assert table(CAPTURED, {gait: figures_of(library_stride(library, gait)) for gait in CAPTURED}) in page
