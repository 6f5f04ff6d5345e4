"""What is placed in time or on single agents: events and directions, which are markers, and fixes."""

from bpy.types import Object, Scene, TimelineMarker

from ...sim_core.animation.retargeting.library import library_index
from ...sim_core.base import limits
from ...sim_core.recording.recording import AgentName
from ...sim_core.scene.timeline import NOTES, ONE_OFF_NOTES, RIDING_NOTES, Direction, Fix
from ..blender import props, refresh
from ..blender.bake_marks import part_id_of
from ..blender.stubs import Context, PropertyGroup
from .access import (
    ENTITY_ROLES,
    GOAL_ROLES,
    brain_trees,
    characters_of,
    objects_with_role,
    public_name,
    role_of,
    settings_of,
)
from .declared import declared, with_settings
from .emitter import HanibalGoal
from .property_rows import HanibalProperty
from .shared_fields import (
    BLEND_FIELD,
    REFRESHING,
    brain_field,
    group_filter_field,
    items_by_key,
    menu_items,
    object_field,
)
from .text_lines import HanibalLines

CUE_KINDS = items_by_key(
    ("NONE", "Marker", "The crowd ignores it", "MARKER", 0),
    ("EVENT", "Event", "Run some code, once or again and again", "SCRIPT", 1),
    ("MOTIVATION", "Motivation", "Change what agents want; their brains decide what to do", "HEART", 2),
    ("TASK", "Task", "Send agents to a goal, or have them run a brain, and then go on", "TRACKING", 3),
    ("DIRECT", "Direct Control", "Hold agents in a state, bind them or move them", "VIEW_PAN", 4),
    ("PLAY", "Stop and Play", "Have agents stop and play a clip, and then go on", "PLAY", 5),
    ("FACE", "Face", "Have agents stop and turn to the camera or an object", "CON_TRACKTO", 6),
    ("LOOK", "Look At", "Have agents look at the camera or an object as they go on", "HIDE_OFF", 7),
    ("GO", "Go to Nearest", "Send each agent to the nearest of several goals", "CON_FOLLOWPATH", 8),
    ("FALL", "Fall", "Have agents go limp and fall, for good or for a while", "RIGID_BODY", 67),
    ("HANDSHAKE", "Shake Hands", "Have each agent shake hands with the nearest other", "COMMUNITY", 71),
    ("MOUNT", "Mount", "Have agents walk to the nearest free mount and get on", "TRIA_UP_BAR", 58),
    ("DISMOUNT", "Dismount", "Have riders stop their mounts and get off", "TRIA_DOWN_BAR", 59),
    ("THROW", "Throw Off", "Have riders fall from their mounts, and get up again", "FORCE_FORCE", 60),
)
NOTE_KINDS = tuple(map(str.upper, NOTES))
ONE_OFF_KINDS = tuple(map(str.upper, ONE_OFF_NOTES))
RIDING_KINDS = tuple(map(str.upper, RIDING_NOTES))


class AgentReference:
    """The fields that name one agent. They outlast renaming its emitter, and deleting it."""

    emitter = props.PointerProperty(Object, description="The emitter that the agent comes from")
    emitter_name = props.StringProperty(description="What its emitter was called")
    number = props.IntProperty(description="Its number in its emitter's crowd", min=0, options=props.KEYABLE)


def stored_agent_name(settings: AgentReference) -> AgentName:
    """Returns the name of the agent that a fix or a selection refers to."""
    emitter_name = public_name(settings.emitter) if settings.emitter else settings.emitter_name
    return AgentName(emitter_name, settings.number)


def store_agent(settings: AgentReference, emitter: Object | None, agent: AgentName) -> None:
    """Makes `settings` refer to an agent, by its emitter and its birth number."""
    settings.emitter, settings.number = emitter, agent.number
    settings.emitter_name = public_name(emitter) if emitter else agent.emitter


def cues_in(scene: Scene) -> list[TimelineMarker]:
    """Returns the markers that are events or directions."""
    return [marker for marker in scene.timeline_markers if cue_kind_of(marker) != "NONE"]


def cue_names(scene: Scene) -> dict[TimelineMarker, str]:
    """Returns the cues in the order of their frames, each with a unique name: markers may share one."""
    names: dict[TimelineMarker, str] = {}
    taken = set()
    for marker in sorted(cues_in(scene), key=lambda marker: marker.frame):
        name = marker.name or ("Event" if cue_kind_of(marker) == "EVENT" else "Direction")
        while name in taken:
            name += f" at {marker.frame}"
        names[marker] = name
        taken.add(name)
    return names


def cue_kind_of(marker: TimelineMarker) -> str:
    return settings_of(marker).kind if marker.is_property_set("hanibal") else "NONE"


def known_states(owner: object, context: Context, typed: str) -> list[str]:
    """Returns the names of the states of all the file's brains, as suggestions for a text field."""
    return sorted({name for tree in brain_trees() for name in tree.state_names()})


def _suggest_clip_names(fix: "HanibalFix", context: Context, typed: str) -> list[str]:
    characters = [fix.character] if fix.character else []
    if not characters and fix.emitter and role_of(fix.emitter) == "EMITTER":
        characters = list(characters_of(settings_of(fix.emitter).emitter))
    return sorted({clip.name for obj in characters for clip in settings_of(obj).character.clips})


def playable_clip_names(owner: object, context: Context, typed: str) -> list[str]:
    """Returns the clips of the scene's characters, and then the built-in ones that are no gait or way in."""
    characters = objects_with_role(context.scene, "CHARACTER")
    rows = (row for obj in characters for row in settings_of(obj).character.clips)
    own = sorted(
        {
            row.name
            for row in rows
            if row.name and not row.is_automatic and row.role not in ("WALK", "RUN", "FLAP", "GLIDE")
        }
    )
    library = library_index()
    ways = {way for clip in library.values() for way in (clip.lead_in, clip.lead_out)}
    built_in = sorted(
        name for name, clip in library.items() if clip.motion != "DISTANCE" and name not in ways
    )
    return list(dict.fromkeys([*own, *built_in]))


def turns_agents(cue: "HanibalCue") -> bool:
    """Tells whether a cue is a note that turns agents, or their heads, to something."""
    return cue.kind in ("FACE", "LOOK") or (cue.kind == "PLAY" and cue.use_turn_to)


def _toward_changed(cue: "HanibalCue", context: Context) -> None:
    """Keeps a baked agent by its name instead, since its objects last only as long as the bake."""
    if cue.toward:
        cue.toward_agent.emitter, cue.toward_agent.emitter_name = None, ""
    if cue.toward and (part := part_id_of(cue.toward)):
        for obj in objects_with_role(cue.id_data, "EMITTER"):
            if settings_of(obj).emitter.random_id == part.emitter:
                store_agent(cue.toward_agent, obj, AgentName(obj.name, part.number))
                cue.toward = None
    refresh.request()


class HanibalChosenAgent(AgentReference, PropertyGroup):
    pass


class AgentSelection:
    """The fields by which a cue or an outcome selects agents."""

    group = group_filter_field("Group", "Whom it is for")
    agents = props.CollectionProperty(HanibalChosenAgent)
    use_zone = props.BoolProperty("In Zone", "Only those who are in a zone on its frame", **REFRESHING)
    zone = object_field("Zone", "Only those who are in it", "ZONE")
    where = props.StringProperty("Where", "Only those for whom this holds, such as: speed > 1", **REFRESHING)


@with_settings(Direction, **REFRESHING)
class HanibalCue(AgentSelection, PropertyGroup):
    """The settings of a timeline marker, which make it an event or a direction."""

    kind = props.EnumProperty(
        "Kind", "What this marker does to the crowd", items=[*map(tuple, CUE_KINDS.values())], **REFRESHING
    )
    is_muted = props.BoolProperty("Mute", "Leave it out of the next bake", **REFRESHING)

    is_for_agents = props.BoolProperty(
        "Agents", "Each chosen agent runs it, instead of the world", **REFRESHING
    )
    tag = props.StringProperty(options={"HIDDEN"})  # by which the Director's list knows it

    code = props.PointerProperty(HanibalLines)  # what an event does, or direct control performs
    use_period = props.BoolProperty("Repeat", "It happens again and again", **REFRESHING)
    period = props.IntProperty("Period", "Frames from one time to the next", default=24, min=1, **REFRESHING)
    count = props.IntProperty("Times", "How often in all. At 0, until the shot ends", min=0, **REFRESHING)

    use_length = props.BoolProperty("Lasts", "Hold it for some frames, and then let go", **REFRESHING)
    length = props.IntProperty(
        "Frames", "How long it is held", default=48, min=1, max=limits.FRAMES, **REFRESHING
    )
    values = props.CollectionProperty(HanibalProperty)  # type: ignore[assignment]
    goal = object_field("Goal", "Where they go", *GOAL_ROLES)
    use_brain = props.BoolProperty("Run a Brain", "They run it until it stops", **REFRESHING)
    preset = props.StringProperty(description="The built-in brain that they run")
    brain = brain_field()
    state = props.StringProperty(
        "State", "They are held in this state of their brain", search=known_states, **REFRESHING
    )
    bind = object_field("Bind To", "They go where it goes, while their brains run on", *ENTITY_ROLES)

    other_goals = props.CollectionProperty(HanibalGoal)
    clip = declared(str, search=playable_clip_names)
    spread = declared(float, soft_max=10, step=10)
    push = declared(float, soft_min=-8, soft_max=8, step=10)
    use_turn_to = props.BoolProperty("Face", "They turn to something as they play it", **REFRESHING)
    turn_to = props.EnumProperty(
        "Turn To",
        "What they turn to",
        items=menu_items(
            CAMERA="The scene's camera, through all its cuts", OBJECT="Any object, or a baked agent"
        ),
        **REFRESHING,
    )
    toward = props.PointerProperty(Object, "Object", "What they turn to. It may move", update=_toward_changed)
    toward_agent = props.PointerProperty(HanibalChosenAgent)
    rides = object_field("Mount", "An emitter, whose agents they get on, or an entity", "EMITTER", "ENTITY")


@with_settings(Fix)
class HanibalFix(AgentReference, PropertyGroup):
    is_muted = props.BoolProperty("Mute", "Leave it out of the next bake")
    note = props.StringProperty(options={"HIDDEN"})  # why the last bake could not apply it in full

    use_frames = props.BoolProperty("Frames", "Hide it, or play the clip, on these frames alone")
    first = props.IntProperty("First", "The first frame that is changed", default=1)
    last = props.IntProperty("Last", "The last frame that is changed", default=250)
    hide = declared(bool)
    clip = declared(str, search=_suggest_clip_names)
    gesture = declared(str, search=_suggest_clip_names)

    path = object_field("Path", "It walks this curve instead, with the same stops", types=("CURVE",))
    move = props.FloatVectorProperty("Move", "Shifts its whole path", subtype="TRANSLATION")
    turn = declared(float, min=None, max=None)
    delay = declared(float, min=None, max=None, step=100, precision=1)
    pace = declared(float)

    character = object_field("Character", "Whom it is instead", "CHARACTER")
    use_size = props.BoolProperty("Size", "Give it a size of its own")
    size = declared(float, default=1)
    look = declared(int)
    use_blend = props.BoolProperty("Blend", "Give its changes of clip a length of their own")
    blend = declared(float, **BLEND_FIELD)
    give_way = declared(bool)

    use_fall = props.BoolProperty("Fall", "Knock it down on a frame")
    fall = declared(int, default=1)
    use_direction = props.BoolProperty("Direction", "Throw it a given way, instead of backwards")
    direction = declared(float, min=None, max=None)
    strength = declared(float)
    get_up = declared(bool)


class HanibalCollision(AgentReference, PropertyGroup):
    """Where the last bake took a fixed agent through another, or through a wall."""

    other = props.StringProperty(options={"HIDDEN"})
    frame = props.IntProperty(options={"HIDDEN"})
    spot = props.FloatVectorProperty(options={"HIDDEN"})  # in metres
    can_give_way = props.BoolProperty(options={"HIDDEN"})
    message = props.StringProperty(options={"HIDDEN"})


CLASSES = (HanibalCollision, HanibalChosenAgent, HanibalCue, HanibalFix)
