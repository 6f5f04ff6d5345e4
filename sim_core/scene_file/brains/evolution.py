"""Reads and writes a brain's [evolution] table, which sets up its genetic algorithm."""

from collections.abc import Mapping
from types import MappingProxyType

from ...base import limits
from ...base.values import BODY_LIMITS
from ...scene.decision_models import Evolution, Gene
from ...scene.settings import settings_in
from ..common.properties import property_names
from ..common.settings import read_amount, read_settings, written_amount, written_settings
from ..common.table import Table
from ..common.text import Document, without_empty
from .expert_system import read_range


def read_evolution(table: Table) -> Evolution:
    table.allow_only("genes", "fitness", *settings_in(Evolution))
    genes = table.table("genes")
    if not 0 < len(list(genes)) <= limits.GENES:
        table.fail(f'give it from 1 to {limits.GENES} "genes", such as genes = {{ warmth = [0, 40] }}.')
    if not (fitness := read_amount(table, "fitness", "")):
        table.fail('"fitness" is missing. Give code that is higher for the better ones.')
    by_name = MappingProxyType({name: _read_gene(genes, name) for name in property_names(genes)})
    return Evolution(by_name, fitness, **read_settings(table, Evolution))


def _read_gene(owner: Table, name: str) -> Gene:
    """Reads a gene, which is either a table or only its range."""
    if isinstance(owner[name], Mapping):
        table = owner.table(name)
        table.allow_only("id", "range", *settings_in(Gene))
        gene = Gene(**read_settings(table, Gene), range=read_range(table, "range"), id=table.text("id", ""))
    else:
        gene = Gene(read_range(owner, name))
    if (bounds := BODY_LIMITS.get(name)) and not bounds.min <= gene.range.min < gene.range.max <= bounds.max:
        owner.fail(f'"{name}" must stay between {bounds.min:g} and {bounds.max:g}. Narrow its range.')
    return gene


def evolution_document(evolution: Evolution) -> Document:
    return without_empty(
        fitness=written_amount(evolution.fitness, ""),
        **written_settings(evolution),
        genes={name: _written_gene(gene) for name, gene in evolution.genes.items()},
    )


def _written_gene(gene: Gene) -> Document | list[float]:
    other_keys = without_empty(**written_settings(gene), id=gene.id)
    return {"range": list(gene.range), **other_keys} if other_keys else list(gene.range)
