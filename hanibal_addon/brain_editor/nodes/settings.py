"""Selection and evolution settings. The names of classes and properties are stored in .blend files."""

import itertools
import uuid
from collections.abc import Container, Iterable, Mapping

from ....sim_core.base import limits
from ....sim_core.scene_file.brains.behaviours import HESITATION, STACK
from ....sim_core.scene_file.brains.evolution import BITS, USUAL
from ...blender.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    StringProperty,
)
from ...blender.stubs import PropertyGroup
from ...properties.fields import EDITED, menu_of


def free_name(name: str, taken: Container[str], gap: str = " ") -> str:
    """Returns `name`, or else the first of "name 2", "name 3" and so on that is not taken."""
    numbered = (f"{name}{gap}{number}" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([name], numbered) if candidate not in taken)


def amount_field(name: str, description: str) -> str:
    """Declares a text field that holds a number, or code that gives one."""
    return StringProperty(name=name, description=f"{description}. A number, or code", **EDITED)


def share_field(name: str, description: str, default: float) -> float:
    return FloatProperty(
        name=name, description=description, default=default, min=0, max=1, subtype="FACTOR", **EDITED
    )


def seconds_field(name: str, description: str, default: float = 0, least: float = 0) -> float:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=least,
        max=limits.SECONDS,
        unit="TIME_ABSOLUTE",
        **EDITED,
    )


def _operator_field(name: str, description: str, default: str) -> str:
    items = menu_of(PRODUCT="All multiplied", MIN="The lowest", MEAN="Their mean")
    return EnumProperty(name=name, description=description, items=items, default=default, **EDITED)


class HanibalReference(PropertyGroup):
    """Its `name` is the key of a behaviour or a goal, so it outlasts a renaming."""


def referenced_names(references: Iterable[HanibalReference], names_by_key: Mapping[str, str]) -> list[str]:
    """Returns the names of the behaviours or goals that are referred to, but for any that are gone."""
    return [names_by_key[reference.name] for reference in references if reference.name in names_by_key]


class HanibalSelectionGoal(PropertyGroup):
    name = StringProperty(name="Name", description="A goal that behaviours can fulfil or raise", **EDITED)
    key = StringProperty(options={"HIDDEN"})
    value = FloatProperty(
        name="Value",
        description="How much it counts for a behaviour that fulfils it",
        default=1,
        min=0,
        max=limits.GOAL_VALUE,
        **EDITED,
    )


class HanibalSelection(PropertyGroup):
    operator = _operator_field(
        "Operator", "How elements, fulfilment, inhibition and priority give an activation", "PRODUCT"
    )
    inhibition = _operator_field("Inhibition", "How a column of the matrix is combined", "MEAN")
    persistence = amount_field("Persistence", "The share by which a running behaviour must be beaten")
    hesitation = seconds_field(
        "Hesitation", "The time in which one change of mind is forgotten. 0 switches it off", HESITATION
    )
    stack = IntProperty(
        name="Stack",
        description="How many interrupted behaviours it remembers",
        default=STACK,
        min=1,
        max=limits.BEHAVIOURS,
        **EDITED,
    )
    goals = CollectionProperty(type=HanibalSelectionGoal)
    motivations = CollectionProperty(type=HanibalReference)

    def add_to_goals(self) -> HanibalSelectionGoal:
        name, goal = free_name("goal", self.goals.keys()), self.goals.add()
        goal.name, goal.key = name, uuid.uuid4().hex
        return goal


class HanibalGene(PropertyGroup):
    name = StringProperty(name="Name", description="The number property that evolves", **EDITED)
    low = FloatProperty(name="From", description="The least that the gene can give", **EDITED)
    high = FloatProperty(name="To", description="The most that the gene can give", default=1, **EDITED)
    bits = IntProperty(
        name="Bits",
        description="Its part of the chromosome",
        default=BITS,
        min=1,
        max=limits.GENE_BITS,
        **EDITED,
    )


class HanibalEvolution(PropertyGroup):
    enabled = BoolProperty(name="Evolution", description="Each emitter's agents breed their genes", **EDITED)
    fitness = StringProperty(name="Fitness", description="Code that is higher for the better ones", **EDITED)
    every = seconds_field("Every", "The time between generations", USUAL["every"], 0.01)
    selection = EnumProperty(
        name="Selection",
        description="How parents are chosen",
        items=menu_of(ROULETTE="In proportion to fitness", TOURNAMENT="The fitter of two"),
        **EDITED,
    )
    crossover = share_field("Crossover", "The share of children cut from both parents", USUAL["crossover"])
    mutation = share_field("Mutation", "The chance of each bit to flip", USUAL["mutation"])
    elite = IntProperty(
        name="Elite",
        description="So many of the fittest stay as they are",
        default=USUAL["elite"],
        min=0,
        max=limits.AGENTS,
        **EDITED,
    )
    genes = CollectionProperty(type=HanibalGene)

    def add_to_genes(self) -> None:
        name = free_name("gene", self.genes.keys(), "_")
        self.genes.add().name = name


CLASSES = (HanibalReference, HanibalSelectionGoal, HanibalSelection, HanibalGene, HanibalEvolution)
