"""A character's settings: its clips, its body, and how its agents vary."""

import math
from collections.abc import Iterable

import bpy

from ...sim_core.animation.retargeting.library import library_index
from ...sim_core.animation.swinging.chains import CHAIN_KINDS, KIND_SETTINGS, Chain
from ...sim_core.scene.character import Character
from ...sim_core.scene_file.characters import VARIETY_LIMITS
from ..blender import props
from ..blender.stubs import Context, PropertyGroup, armature_data
from . import ragdoll as ragdoll_settings
from .access import settings_of
from .character_parts import parts_of
from .declared import declared, settings_table, with_settings
from .shared_fields import scene_units_field
from .vehicles import settings as vehicle_settings

BORROWED_MARK = "hanibal_borrowed"  # the custom property of an action that was retargeted
RECOLOUR_TOLERANCE = 0.15
LIMBS = ("left hand", "right hand", "left foot", "right foot", "left forefoot", "right forefoot", "head")


def weight_property() -> float:
    """Declares the Weight field, which says how often one alternative is chosen against the others."""
    return props.FloatProperty("Weight", "How often it is chosen, against the others", default=1, min=0)


def _colour_field(name: str, description: str, *default: float) -> "bpy.types.bpy_prop_array[float]":
    return props.FloatVectorProperty(name, description, subtype="COLOR", min=0, soft_max=1, default=default)


def _bone_field(name: str, description: str) -> str:
    def names(owner: PropertyGroup, context: Context, typed: str) -> list[str]:
        parts = parts_of(owner.id_data)
        bones = [bone.name for part in parts if part.type == "ARMATURE" for bone in armature_data(part).bones]
        return bones or [part.name for part in parts]

    return props.StringProperty(name, description, search=names)


class HanibalSwatch(PropertyGroup):
    colour = _colour_field("Colour", "A colour that agents are given", 0.8, 0.8, 0.8)


class HanibalContact(PropertyGroup):
    """The frames on which one foot is planted. Its `name` is the leg's knee."""

    frames = props.StringProperty(
        "Down", 'The frames on which this foot is planted, such as "0-12, 20-25", or "none"'
    )
    found = props.StringProperty(options={"HIDDEN"})


def _name_after_action(clip: "HanibalClip", context: Context) -> None:
    clip.name, clip.found = clip.name or (clip.action.name if clip.action else ""), ""
    if clip.action and clip.library_clip:
        clip.library_clip = ""
    if not (clip.action and clip.action.get(BORROWED_MARK)):
        clip.borrowed_from = ""


def _name_after_library_clip(clip: "HanibalClip", context: Context) -> None:
    clip.name, clip.found, clip.is_automatic = clip.name or clip.library_clip, "", False


class HanibalClip(PropertyGroup):
    name = props.StringProperty("Name", "What brains call it")
    alias = props.StringProperty("Also Called", "A second name, so that one brain fits many characters")
    action = props.PointerProperty(
        bpy.types.Action, "Action", "The animation that it plays", update=_name_after_action
    )
    donor = props.PointerProperty(
        bpy.types.Object,
        "Made For",
        "The rig that came with the action, where that is another one",
        poll=lambda _, obj: obj.type == "ARMATURE",
    )
    role = props.EnumProperty(
        "Role",
        "When it plays by itself. Each agent keeps to one of the clips that share a role",
        items=[
            ("NONE", "On Request", "Only where a state names it", "BLANK1", 0),
            ("IDLE", "Idle", "While it stands", "USER", 1),
            ("WALK", "Walk", "While it moves", "FRAME_NEXT", 2),
            ("RUN", "Run", "While it moves fast", "FF", 3),
            ("FLAP", "Flap", "While it flies or swims with effort", "FORCE_WIND", 4),
            ("GLIDE", "Glide", "While it flies or swims without", "IPO_LINEAR", 5),
            ("BACK_STEP", "Back Step", "While it moves backwards", "BACK", 6),
            (
                "SIDE_STEP",
                "Side Step",
                "While it moves to the side that this clip goes to",
                "ARROW_LEFTRIGHT",
                7,
            ),
            ("START", "Start", "As it sets off", "PLAY", 8),
            ("STOP", "Stop", "As it comes to rest", "PAUSE", 9),
            (
                "TURN",
                "Turn",
                "As it turns about as this clip does, on its way or on the spot",
                "LOOP_BACK",
                10,
            ),
        ],
    )
    weight = weight_property()
    play = props.EnumProperty(
        "Play",
        "What it does at its end",
        items=[
            ("AUTO", "As Found", "Loop if it ends as it begins, or has a role; otherwise once", 0),
            ("LOOP", "Loop", "Over and over. What differs between its ends is evened out", 1),
            ("PING_PONG", "Ping-Pong", "Forwards, then backwards", 2),
            ("ONCE", "Once", "And then hold its last pose", 3),
        ],
    )
    motion = props.EnumProperty(
        "Motion",
        "What sets its pace",
        items=[
            ("AUTO", "As Found", "By its role, its name and how far it travels", 0),
            ("TIME", "In Place", "At its own tempo, wherever the brain takes the agent", 1),
            ("DISTANCE", "Gait", "By the distance that the agent covers", 2),
            ("ROOT", "Moves Agent", "At its own tempo, taking the agent along", 3),
        ],
    )
    use_range = props.BoolProperty("Set Frames", "Use these frames, not those that were found")
    first = props.FloatProperty("First", "The first frame of the action that is used", precision=1, step=100)
    last = props.FloatProperty("Last", "The last frame of the action that is used", precision=1, step=100)
    fps = props.FloatProperty("Frame Rate", "At which it was made; 0 takes the scene's", min=0, max=10_000)
    speed = props.FloatProperty(min=0, max=1000, options={"HIDDEN"})  # in metres a second
    shown_speed = scene_units_field("speed", "Speed", "How fast this gait travels; 0 measures it", "VELOCITY")
    turn = props.FloatProperty("Turn", "Use this if this clip alone faces the wrong way", subtype="ANGLE")
    contacts = props.CollectionProperty(HanibalContact)
    library_clip = props.StringProperty(
        "Built-in Clip",
        "The clip of Hanibal's library that it plays in place of an action",
        search=lambda row, context, typed: list(library_index()),
        update=_name_after_library_clip,
    )
    # A built-in clip that was listed because the character lacked one. It gives way to any of its own.
    is_automatic = props.BoolProperty(options={"HIDDEN"})
    borrowed_from = props.StringProperty(options={"HIDDEN"})  # the name that the source had
    found = props.StringProperty(options={"HIDDEN"})  # only for show: a bake measures afresh
    use_contact_frame = props.BoolProperty("Set Contact", "Use this frame, not the one that was found")
    contact_frame = props.FloatProperty(
        "Contact", "The frame on which it strikes, blocks, is struck or clasps a hand", precision=1, step=100
    )
    reach = props.FloatProperty(min=0, max=1000, options={"HIDDEN"})  # in metres
    shown_reach = scene_units_field(
        "reach", "Reach", "How far from the agent its blow lands; 0 measures it", limits=(0, 1000)
    )
    limb = props.EnumProperty(
        "Limb",
        "What makes the contact, with whatever it holds",
        items=[
            ("AUTO", "As Found", "The limb that swings most", 0),
            *(
                (limb.upper().replace(" ", "_"), limb.title(), f"Its {limb} makes the contact", number)
                for number, limb in enumerate(LIMBS, start=1)
            ),
        ],
    )


class HanibalSlot(PropertyGroup):
    """A bone that was chosen by hand. Its `name` is the slot's."""

    bone = _bone_field("Bone", "The bone in this slot. With none, the slot stays empty")


class HanibalLeg(PropertyGroup):
    hip = _bone_field("Hip", "The bone that starts at the hip")
    knee = _bone_field("Knee", "The bone that starts at the knee")
    ankle = _bone_field("Ankle", "The foot's bone. With none, the shin ends on the ground")
    toe = _bone_field("Toe", "The bone that starts at the ball of the foot, if there is one")


class HanibalStateClip(PropertyGroup):
    name = props.StringProperty("State", 'A state\'s name, or the end of its path, such as "clap/loop"')
    clip = props.StringProperty(
        "Clip",
        "What it plays in that state. Several rows for one state are alternatives",
        search=lambda row, context, typed: settings_of(row.id_data).character.clips.keys(),
    )
    weight = weight_property()
    shows = props.PointerProperty(
        bpy.types.Object, "Shows", "An object that takes the character's place in that state"
    )


class HanibalPart(PropertyGroup):
    name = props.StringProperty("Group", "Each agent has one of the parts in a group", default="Props")
    part = props.PointerProperty(
        bpy.types.Object,
        "Part",
        "One of the character's objects. With none, this row stands for going without",
    )
    weight = weight_property()


class HanibalPalette(PropertyGroup):
    name = props.StringProperty(
        "Attribute", "A material reads it with an Attribute node of type Object", default="tint"
    )
    colours = props.CollectionProperty(HanibalSwatch)


def _is_own_material(row: PropertyGroup, material: bpy.types.Material) -> bool:
    return any(slot.material == material for part in parts_of(row.id_data) for slot in part.material_slots)


class HanibalRecolour(PropertyGroup):
    material = props.PointerProperty(
        bpy.types.Material, "Material", "The one that varies. With none, all do", poll=_is_own_material
    )
    use_colour = props.BoolProperty("One Colour", "Vary only what is near one colour, and leave the rest")
    colour = _colour_field("Colour", "What varies, with its darker and lighter shades", 0.8, 0.8, 0.8)
    tolerance = props.FloatProperty(
        "Tolerance",
        "How far from that colour another may be, and still vary with it",
        default=RECOLOUR_TOLERANCE,
        min=0,
        max=2,
        soft_max=0.6,
        step=1,
    )
    kind = props.EnumProperty(
        "Vary By",
        "Where each agent's colour comes from",
        items=[
            ("RANGE", "Range", "The character's own colour, with another hue and brightness", 0),
            ("PALETTE", "Palette", "One of a list of colours, with the character's own shading", 1),
        ],
    )
    hue = props.FloatProperty(
        "Hue",
        "How far the hue may turn either way. 180° gives every hue. A grey has none to turn",
        subtype="ANGLE",
        default=math.radians(20),
        min=0,
        max=math.pi,
    )
    brightness = props.FloatVectorProperty(
        "Brightness",
        "Each agent draws a factor between the two",
        size=2,
        default=(0.5, 1.2),
        min=0,
        soft_max=2,
        step=1,
    )
    colours = props.CollectionProperty(HanibalSwatch)
    seed = props.IntProperty("Seed", "Change it to deal the colours anew. Rows with one seed vary together")
    found = props.CollectionProperty(HanibalSwatch, options={"HIDDEN"})  # the colours to pick from


class HanibalLook(PropertyGroup):
    name = props.StringProperty("Property", "A number or a boolean of the agent's brain")
    target = props.EnumProperty(
        "Drives",
        "What changes with the property",
        items=[
            ("SCALE", "Scale", "The whole agent's", 0),
            ("COLOUR", "Colour", "An attribute that materials read", 1),
            ("SHAPE_KEY", "Shape Key", "The value of a shape key", 2),
        ],
    )
    target_name = props.StringProperty("Name", "Of the attribute or the shape key")
    low = props.FloatProperty("From", "The property's value at one end")
    high = props.FloatProperty("To", "The property's value at the other end", default=1)
    at_low = props.FloatProperty("Gives", "What it comes to at the one end")
    at_high = props.FloatProperty("Gives", "What it comes to at the other end", default=1)
    colour_at_low = _colour_field("Gives", "The colour at the one end", 0.8, 0.8, 0.8)
    colour_at_high = _colour_field("Gives", "The colour at the other end", 0.8, 0.05, 0.05)


def _take_values_of_kind(chain: "HanibalChain", context: Context) -> None:
    for name in KIND_SETTINGS:
        setattr(chain, name, getattr(CHAIN_KINDS[chain.kind.lower()], name))


@with_settings(Chain)
class HanibalChain(PropertyGroup):
    name = _bone_field(
        "Bone", "It swings, with all the bones below it. An object on a bone swings as a whole"
    )
    held_by = _bone_field("Held By", "The bone that holds the rein's far end")
    kind = declared(str, update=_take_values_of_kind)


def chains_of(character: "HanibalCharacter") -> list[Chain]:
    return [
        Chain(row.name, row.held_by, **settings_table(row, Chain)) for row in character.chains if row.name
    ]


def store_found_chains(character: "HanibalCharacter", chains: Iterable[Chain]) -> None:
    character.found_chains.clear()
    for chain in chains:
        row = character.found_chains.add()
        row.name, row.kind = chain.bone, chain.kind.upper()


def _variety_range_field(key: str, tooltip: str) -> "bpy.types.bpy_prop_array[float]":
    least, most = VARIETY_LIMITS[key]
    return props.FloatVectorProperty(
        key.title(), tooltip, size=2, default=(1, 1), min=least, max=most, step=1
    )


def _head_turn_limit_field(name: str, degrees: float) -> float:
    tooltip = "How far look_at() turns its head"
    default, most = math.radians(degrees), math.radians(120)
    return props.FloatProperty(name, tooltip, subtype="ANGLE", default=default, min=0, max=most)


@with_settings(Character)
class HanibalCharacter(PropertyGroup):
    source = props.PointerProperty(bpy.types.Object, "Source", "The linked rig that this object stands for")
    height = props.FloatProperty(
        "Height",
        "How tall its agents are; 0 keeps it as modelled. The character itself is not scaled",
        unit="LENGTH",
        min=0,
    )
    turn = props.FloatProperty("Turn", "Use this if agents face the wrong way", subtype="ANGLE")
    run_speed = props.FloatProperty(min=0, options={"HIDDEN"})  # in metres a second
    shown_run_speed = scene_units_field(
        "run_speed",
        "Run Above",
        "The speed above which agents run; 0 goes by its gaits' own speeds",
        "VELOCITY",
    )
    clips = props.CollectionProperty(HanibalClip)
    active_clip = props.IntProperty("Active Clip", "The one whose settings are shown")
    state_clips = props.CollectionProperty(HanibalStateClip)

    use_foot_lock = props.BoolProperty(
        "Lock Feet",
        "Hold planted feet still, bend the legs to suit, and let the body lean and turn",
        default=True,
    )
    legs = props.CollectionProperty(HanibalLeg)
    upper = _bone_field("Upper Body", "A gesture moves this, and all that hangs from it")
    head = _bone_field("Head", "What look_at() turns")
    look_sideways = _head_turn_limit_field("Look Sideways", 70)
    look_up = _head_turn_limit_field("Up and Down", 35)

    size = _variety_range_field("size", "Each agent draws its own between the two, times the height")
    tempo = _variety_range_field("tempo", "Each agent draws its own between the two, times its clips' speed")
    parts = props.CollectionProperty(HanibalPart)
    palettes = props.CollectionProperty(HanibalPalette)
    looks = props.CollectionProperty(HanibalLook)

    # Only for show, a sentence on each line.
    measures = props.StringProperty(options={"HIDDEN"})
    notes = props.StringProperty(options={"HIDDEN"})
    # Only for show as well: its height, width, front and back in metres, as they were last measured.
    body = props.FloatVectorProperty(size=4, options={"HIDDEN"})
    # The Height that was chosen because the modelled one is implausible, and the modelled one.
    guessed_height = props.FloatProperty(options={"HIDDEN"})
    modelled_height = props.FloatProperty(options={"HIDDEN"})

    use_library = props.BoolProperty(
        "Use Built-in Clips", "Where a humanoid lacks a clip, play one from Hanibal's library", default=True
    )
    slots = props.CollectionProperty(HanibalSlot)
    # The last `SlotReport`.
    body_kind = props.StringProperty(options={"HIDDEN"})
    found_slots = props.StringProperty(options={"HIDDEN"})
    slot_fault = props.StringProperty(options={"HIDDEN"})

    recolours = props.CollectionProperty(HanibalRecolour)
    individuality = declared(float)
    vehicle = props.PointerProperty(vehicle_settings.HanibalVehicle)
    ragdoll = props.PointerProperty(ragdoll_settings.HanibalRagdoll)
    chains = props.CollectionProperty(HanibalChain)
    active_chain = props.IntProperty("Active Chain", "The one whose settings are shown")
    found_chains = props.CollectionProperty(HanibalChain, options={"HIDDEN"})  # only for show


CLASSES = (
    *vehicle_settings.CLASSES,
    *ragdoll_settings.CLASSES,
    HanibalSwatch,
    HanibalContact,
    HanibalClip,
    HanibalSlot,
    HanibalLeg,
    HanibalStateClip,
    HanibalPart,
    HanibalPalette,
    HanibalRecolour,
    HanibalLook,
    HanibalChain,
    HanibalCharacter,
)
