"""Lists the ready set-ups and built-in characters. pyproject.toml must ship each sample named here."""

from typing import NamedTuple


class Setup(NamedTuple):
    icon: str
    description: str


class BuiltIn(NamedTuple):
    sample: str
    rig: str  # the rig's name in that sample
    description: str


# Each key is the name of a sample.
SETUPS = {
    "street": Setup("COMMUNITY", "A hundred people on a pavement, who walk, jog, wait and look at the shops"),
    "stadium": Setup("MESH_TORUS", "20,000 fans who sit, clap, rise and send a wave round the stands"),
    "flock": Setup("FORCE_BOID", "2,400 starlings that part round a lighthouse and flee a hawk"),
    "herd": Setup("RNDCURVE", "70 horses that graze on a hillside, take fright and gallop off"),
    "battle": Setup("FAKE_USER_ON", "Two armies of 1,000 that march, charge and fight in pairs"),
    "cavalry": Setup("TRIA_UP_BAR", "47 knights who mount, charge and are thrown, with no code"),
    "plaza": Setup(
        "WORLD", "Eighty citizens who stroll, sit, queue, chat and watch a street act, with no code"
    ),
    "junction": Setup("AUTO", "Cars, a bus, cyclists and people at a crossroads with lights, with no code"),
    "blast": Setup("MOD_EXPLODE", "A blast throws people down a flight of steps, and the rest flee"),
}
CHARACTERS = {
    "man": BuiltIn("street", "Man", "Stands, walks, runs and waves"),
    "woman": BuiltIn("street", "Woman", "Stands, walks, runs and waves"),
    "fan": BuiltIn("stadium", "Red Man", "Sits, stands, claps, waves and leaps up"),
    "knight": BuiltIn("battle", "Red Knight", "Marches, charges, attacks, blocks, is hit and dies"),
    "horse": BuiltIn("herd", "Horse", "Stands, grazes, walks and gallops"),
    "charger": BuiltIn("cavalry", "Charger", "A horse with a saddle and reins. Stands, walks and gallops"),
    "dog": BuiltIn("dogs", "Dog", "Watches, trots, gallops and lunges"),
    "fox": BuiltIn("predator_prey", "Fox", "Stands, trots, runs and eats"),
    "rabbit": BuiltIn("predator_prey", "Rabbit", "Sits, hops and runs"),
    "starling": BuiltIn("flock", "Starling", "Flaps and glides"),
    "hawk": BuiltIn("flock", "Hawk", "Flaps and glides"),
    "carp": BuiltIn("steering", "Carp", "Swims and glides"),
    "cockroach": BuiltIn("kitchen", "Cockroach", "Scuttles, eats and dies"),
    "car": BuiltIn("junction", "Car", "A hatchback in many colours, for lanes"),
    "bus": BuiltIn("junction", "Bus", "A city bus with seats, which halts at bus stops"),
    "bicycle": BuiltIn("junction", "Bicycle", "A town bicycle, which leans into bends"),
}
