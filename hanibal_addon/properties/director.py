"""What the Director is told: outcomes, which are objects, and the scene's list of what may vary."""

import json
from typing import Any

from bpy.types import Object, Scene

from ...sim_core.base import limits
from ...sim_core.scene.outcomes import Outcome, SearchSettings
from ...sim_core.simulation.outcomes.results import Measured
from ..blender import props
from ..blender.stubs import PropertyGroup
from ..blender.time_stretching import shot_frames
from .access import objects_with_role, public_name, settings_of
from .cues import AgentSelection, known_states
from .declared import declared, with_settings
from .shared_fields import REFRESHING, brain_field, items_by_key, menu_items, object_field

# The core calls each kind by its key in lower case.
OUTCOME_KINDS = items_by_key(
    ("SURVIVORS", "Survivors", "How many are in the shot, and not defeated", "HEART", 0),
    ("IN_ZONE", "In Zone", "How many are in a zone", "CUBE", 1),
    ("IN_STATE", "In State", "The share that is in a state, from 0 to 1", "NODETREE", 2),
    ("REACHES", "Reaches", "Metres from the farthest of them to a place", "TRACKING", 3),
    ("IN_FRAME", "In Camera", "How many show in a part of a camera's frame", "CAMERA_DATA", 4),
    ("MEASURE", "Measure", "Any number in the brain language", "SCRIPT", 5),
)


def _number_field(name: str, description: str, **more: Any) -> float:
    return props.FloatProperty(name, description, **more, **REFRESHING)


@with_settings(Outcome)
class HanibalOutcome(AgentSelection, PropertyGroup):
    kind = props.EnumProperty(
        "Kind", "What is measured", items=list(map(tuple, OUTCOME_KINDS.values())), **REFRESHING
    )
    is_muted = props.BoolProperty("Mute", "Neither measure it nor search for it", **REFRESHING)
    when = props.EnumProperty(
        "When",
        "On which frames it is measured",
        items=menu_items(
            END="On the scene's last frame", FRAME="On one frame", RANGE="From one frame to another"
        ),
        **REFRESHING,
    )
    frame = props.IntProperty("Frame", "The frame, or the first of the range", default=1, **REFRESHING)
    last = props.IntProperty("To", "The last frame", default=250, **REFRESHING)
    over = props.EnumProperty(
        "Over",
        "What must be as wanted",
        items=[
            ("EVERY", "Every Frame", "It must hold on each", 0),
            ("ANY", "Any Frame", "It must hold on one at least", 1),
            ("MEAN", "Mean", "Its mean over the frames", 2),
            ("MIN", "Lowest", "Its lowest value", 3),
            ("MAX", "Highest", "Its highest value", 4),
            ("PEAK_FRAME", "Peak Frame", "The frame on which it is highest", 5),
        ],
        **REFRESHING,
    )
    wanted = props.EnumProperty(
        "Wanted",
        "Which values meet it",
        items=menu_items(
            BETWEEN="Any value between two",
            VALUE="One value, give or take a tolerance",
            AT_LEAST="This or more",
            AT_MOST="This or less",
            NOTHING="It is only measured",
        ),
        **REFRESHING,
    )
    least = _number_field("Min", "The least that meets it")
    most = _number_field("Max", "The most that meets it")
    value = _number_field("Value", "What it should come to")
    tolerance = _number_field("Tolerance", "How far from the value it may be", min=0)
    weight = declared(float, **REFRESHING)

    measure = props.StringProperty(
        "Measure", 'The world works it out, as in: mean("agents", other.speed)', **REFRESHING
    )
    state = props.StringProperty("State", "A state, goal or behaviour", search=known_states, **REFRESHING)
    place = object_field("Place", "A target, or any other object. With none, where this outcome is")
    camera = object_field("Camera", "With none, the scene's", types=("CAMERA",))
    region = props.FloatVectorProperty(
        "Region",
        "A share of the frame, from its lower left corner",
        size=4,
        default=Outcome.region,
        soft_min=0,
        soft_max=1,
        **REFRESHING,
    )
    aspect = _number_field("Aspect", "The frame's width over its height. At 0, the render's", min=0, max=1e4)

    result = props.StringProperty(options={"HIDDEN"})  # of the last bake, as JSON


class HanibalVaried(PropertyGroup):
    """One thing that the Director may vary. Its `name` is the setting's, or the one that the property had."""

    owner = props.EnumProperty(
        items=menu_items(WORLD="", ENTITY="", BRAIN="", EMITTER="", CUE=""), options={"HIDDEN"}
    )
    owner_name = props.StringProperty(options={"HIDDEN"})  # for when it is gone
    object = props.PointerProperty(Object, options={"HIDDEN"})
    brain = brain_field()
    tag = props.StringProperty(options={"HIDDEN"})  # of its row or its marker, to which nothing can point
    is_setting = props.BoolProperty(options={"HIDDEN"})
    is_muted = props.BoolProperty("Mute", "Keep it as it is for now", **REFRESHING)
    low = _number_field("From", "The least that the Director may give it")
    high = _number_field("To", "The most that the Director may give it", default=1)
    step = _number_field(
        "Step", "Its values are multiples of this. At 0, any round number", min=0, precision=3
    )


@with_settings(SearchSettings)
class HanibalDirector(PropertyGroup):
    varied = props.CollectionProperty(HanibalVaried)
    active_varied = props.IntProperty("Active", "The one whose settings are shown")
    simulations = declared(int, soft_max=1000)
    seeds = declared(int)
    seed = declared(int)
    use_workers = props.BoolProperty("Set Workers", "Instead of one for each core")
    workers = props.IntProperty(
        "Workers",
        "Processes that simulate, each with a whole shot in memory. At 0, Blender does it itself",
        default=2,
        min=0,
        max=limits.WORKERS,
    )
    takes = props.IntProperty(
        "Takes", "How many to simulate", default=12, min=1, max=limits.TAKES, soft_max=100
    )
    takes_differ_in = props.EnumProperty(
        "Differ In",
        "What is changed from one take to the next",
        items=menu_items(SEEDS="The scene's seed and those after it", SETTINGS="All that may vary"),
    )


def director_of(scene: Scene) -> HanibalDirector:
    return settings_of(scene).director


def outcomes_in(scene: Scene) -> list[Object]:
    """Returns the outcome objects that are not muted."""
    return [obj for obj in objects_with_role(scene, "OUTCOME") if not settings_of(obj).outcome.is_muted]


def frame_range_of(outcome: HanibalOutcome, scene: Scene) -> list[int]:
    """Returns the first and the last frame on which an outcome is measured."""
    if outcome.when == "END":
        return [shot_frames(scene)[-1]] * 2
    return sorted((outcome.frame, outcome.last if outcome.when == "RANGE" else outcome.frame))


def camera_of(outcome: HanibalOutcome, scene: Scene, frame: float) -> Object | None:
    """Returns its own camera, or else the one that the scene shows on the nearest of the outcome's frames."""
    first, last = frame_range_of(outcome, scene)
    cuts = sorted((cut for cut in scene.timeline_markers if cut.camera), key=lambda cut: cut.frame)
    passed = [cut for cut in cuts if cut.frame <= min(max(frame, first), last)] or cuts[:1]
    return outcome.camera or (passed[-1].camera if passed else scene.camera)


def cameras_of(outcome: HanibalOutcome, scene: Scene) -> dict[int, Object | None]:
    """Returns the cameras through which it looks, each by the frame from which it does, in order."""
    first, last = frame_range_of(outcome, scene)
    cuts = {cut.frame for cut in scene.timeline_markers if cut.camera and first < cut.frame <= last}
    frames = [first] if outcome.camera else [first, *sorted(cuts)]
    return {frame: camera_of(outcome, scene, frame) for frame in frames}


def result_of(obj: Object) -> Measured | None:
    """Returns what an outcome came to in the last bake or preview."""
    stored = settings_of(obj).outcome.result
    return Measured(public_name(obj), *json.loads(stored)) if stored else None


def store_results(scene: Scene, results: tuple[Measured, ...]) -> None:
    """Stores each outcome's result on its object."""
    found = {result.name: json.dumps(result[1:]) for result in results}
    for obj in objects_with_role(scene, "OUTCOME"):
        if obj.is_editable:
            settings_of(obj).outcome.result = found.get(public_name(obj), "")


CLASSES = (HanibalOutcome, HanibalVaried, HanibalDirector)
