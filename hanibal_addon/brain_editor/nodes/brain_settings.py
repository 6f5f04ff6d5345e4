"""Selection and evolution settings. The names of classes and properties are stored in .blend files."""

import itertools
import uuid
from collections.abc import Container, Iterable, Mapping

from ....sim_core.base import limits
from ....sim_core.scene.decision_models import BehaviourSelector, Evolution, Gene
from ...blender.props import BoolProperty, CollectionProperty, FloatProperty, StringProperty
from ...blender.stubs import PropertyGroup
from ...properties.declared import declared, with_settings
from ...properties.shared_fields import REFRESHING


def free_name(name: str, taken: Container[str], gap: str = " ") -> str:
    """Returns `name`, or else the first of "name 2", "name 3" and so on that is not taken."""
    numbered = (f"{name}{gap}{number}" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([name], numbered) if candidate not in taken)


class HanibalReference(PropertyGroup):
    """Its `name` is the key of a behaviour or a goal, so it outlasts a renaming."""


def referenced_names(references: Iterable[HanibalReference], names_by_key: Mapping[str, str]) -> list[str]:
    """Returns the names of the behaviours or goals that are referred to, but for any that are gone."""
    return [names_by_key[reference.name] for reference in references if reference.name in names_by_key]


class HanibalSelectionGoal(PropertyGroup):
    name = StringProperty("Name", "A goal that behaviours can fulfil or raise", **REFRESHING)
    key = StringProperty(options={"HIDDEN"})
    value = FloatProperty(
        "Value",
        "How much it counts for a behaviour that fulfils it",
        default=1,
        min=0,
        max=limits.GOAL_VALUE,
        **REFRESHING,
    )


@with_settings(BehaviourSelector, **REFRESHING)
class HanibalSelection(PropertyGroup):
    operator = declared(str)
    inhibition = declared(str)
    persistence = declared(str)
    hesitation = declared(float)
    stack = declared(int)
    goals = CollectionProperty(HanibalSelectionGoal)
    motivations = CollectionProperty(HanibalReference)

    def add_to_goals(self) -> HanibalSelectionGoal:
        """Adds a goal with an unused name, and returns it. The list's Add button finds this by its name."""
        name, goal = free_name("goal", self.goals.keys()), self.goals.add()
        goal.name, goal.key = name, uuid.uuid4().hex
        return goal


@with_settings(Gene, **REFRESHING)
class HanibalGene(PropertyGroup):
    name = StringProperty("Name", "The number property that evolves", **REFRESHING)
    low = FloatProperty("From", "The least that the gene can give", **REFRESHING)
    high = FloatProperty("To", "The most that the gene can give", default=1, **REFRESHING)
    bits = declared(int)


@with_settings(Evolution, **REFRESHING)
class HanibalEvolution(PropertyGroup):
    enabled = BoolProperty("Evolution", "Each emitter's agents breed their genes", **REFRESHING)
    fitness = StringProperty("Fitness", "Code that is higher for the better ones", **REFRESHING)
    every = declared(float)
    selection = declared(str)
    crossover = declared(float)
    mutation = declared(float)
    elite = declared(int)
    genes = CollectionProperty(HanibalGene)

    def add_to_genes(self) -> None:
        """Adds a gene with an unused name. The list's Add button finds this by its name."""
        name = free_name("gene", self.genes.keys(), "_")
        self.genes.add().name = name


CLASSES = (HanibalReference, HanibalSelectionGoal, HanibalSelection, HanibalGene, HanibalEvolution)
