"""A brain's genetic algorithm, from its [evolution] table and back."""

from collections.abc import Mapping
from types import MappingProxyType

from ...base import limits
from ...base.values import BODY_LIMITS
from ...scene.decision_models import SELECTIONS, Evolution, Gene
from ..common.properties import property_names
from ..common.table import Table
from ..common.text import Document, given
from .expert_system import read_ends
from .states import read_amount, unless, written_amount

BITS = 8
USUAL: Document = {"every": 5.0, "selection": "roulette", "crossover": 0.7, "mutation": 0.01, "elite": 1}


def read_evolution(table: Table) -> Evolution:
    table.allow("genes", "fitness", *USUAL)
    genes = table.table("genes")
    if not 0 < len(list(genes)) <= limits.GENES:
        table.fail(f'give it from 1 to {limits.GENES} "genes", such as genes = {{ warmth = [0, 40] }}.')
    if not (fitness := read_amount(table, "fitness", "")):
        table.fail('"fitness" is missing. Give code that is higher for the better ones.')
    return Evolution(
        genes=MappingProxyType({name: _read_gene(genes, name) for name in property_names(genes)}),
        fitness=fitness,
        every=table.number("every", USUAL["every"], least=0.01, most=limits.SECONDS),
        selection=table.choice("selection", SELECTIONS, USUAL["selection"]),
        crossover=table.number("crossover", USUAL["crossover"], least=0, most=1),
        mutation=table.number("mutation", USUAL["mutation"], least=0, most=1),
        elite=table.integer("elite", USUAL["elite"], least=0, most=limits.AGENTS),
    )


def _read_gene(owner: Table, name: str) -> Gene:
    if isinstance(owner[name], Mapping):
        table = owner.table(name)
        table.allow("id", "range", "bits")
        bits = table.integer("bits", BITS, least=1, most=limits.GENE_BITS)
        gene = Gene(read_ends(table, "range"), bits, table.text("id", ""))
    else:
        gene = Gene(read_ends(owner, name), BITS)
    if (bounds := BODY_LIMITS.get(name)) and not bounds.min <= gene.range.min < gene.range.max <= bounds.max:
        owner.fail(f'"{name}" must stay between {bounds.min:g} and {bounds.max:g}. Narrow its range.')
    return gene


def evolution_document(evolution: Evolution) -> Document:
    return given(
        fitness=written_amount(evolution.fitness, ""),
        **{key: unless(getattr(evolution, key), usual) for key, usual in USUAL.items()},
        genes={name: _written_gene(gene) for name, gene in evolution.genes.items()},
    )


def _written_gene(gene: Gene) -> Document | list[float]:
    more = given(bits=unless(gene.bits, BITS), id=gene.id)
    return {"range": list(gene.range), **more} if more else list(gene.range)
