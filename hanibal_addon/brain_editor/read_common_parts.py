"""Reads what any kind of brain can have as brain-file tables: triggers, an expert system and evolution."""

from collections.abc import Callable
from functools import partial

from ...sim_core.scene.decision_models import Evolution, FuzzyRule, Gene, Trigger
from ...sim_core.scene_file.brains.evolution import read_evolution
from ...sim_core.scene_file.brains.expert_system import read_input, read_output
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.common.text import Document, without_empty
from ..blender.units import without_float_noise
from ..properties.declared import settings_table
from ..properties.text_lines import lines_in
from .nodes import node_types
from .nodes.brain_settings import HanibalGene
from .nodes.expert_nodes import FuzzyVariable
from .nodes.fuzzy_terms import corners_of
from .nodes.node_types import IdName, is_a
from .read_context import ReadContext, refusal_of


def trigger_tables(reading: ReadContext) -> list[Document]:
    """Returns a brain's unmuted triggers, as a scene file has them."""
    return [
        settings_table(node, Trigger) | {"do": lines_in(node.do), "at": reading.location(node)}
        for node in reading.structure.unmuted(node_types.TRIGGER)
    ]


def expert_table(reading: ReadContext) -> Document:
    """Returns a brain's fuzzy inputs, outputs and rules, as a scene file has them."""
    return without_empty(
        every=reading.tree.perception.strip(),
        input=_variables(reading, node_types.INPUT, read_input),
        output=_variables(reading, node_types.OUTPUT, read_output),
        rule=[
            {"when": rule.when, "then": rule.then, **settings_table(rule, FuzzyRule)}
            for rule in reading.structure.fuzzy_rules()
        ],
    )


def _variables(
    reading: ReadContext, idname: IdName[FuzzyVariable], read: Callable[[str, Table], object]
) -> Document:
    """Returns the tables of all Input nodes or of all Output nodes, by name."""
    variables = {}
    noun = "input" if idname == node_types.INPUT else "output"
    for name, node in reading.by_name(reading.structure.unmuted(idname), noun).items():
        terms = {term.name: corners_of(term) for term in node.terms}
        if len(terms) < len(node.terms):
            reading.report_on(node, "two of its terms have one name. Rename one.")
        if not terms:
            reading.report_on(node, "it has no term. Add one in the sidebar.")
            continue
        code: Document = {}
        if is_a(node, node_types.INPUT):
            code = {"value": node.value, "on": lines_in(node.on)}
        at = reading.location(node)
        variable = code | {"id": reading.ids[node], "range": _range_of(node), "terms": terms, "at": at}
        if is_a(node, node_types.OUTPUT):
            variable["threshold"] = without_float_noise(node.threshold)
            variable["default"] = without_float_noise(node.default)
        stand_in = code | {"terms": {term: [0, 0.5, 1] for term in terms if term.isidentifier()}}
        variables[name] = reading.first_valid(node, partial(read, name), variable, stand_in)
    return without_empty(**variables)


def evolution_table(reading: ReadContext) -> Document | None:
    """Returns the [evolution] table, or None if evolution is off or its settings are refused."""
    settings = reading.tree.evolution
    if not settings.enabled:
        return None
    genes = {
        gene.name: {"id": reading.ids[gene], "range": _range_of(gene), **settings_table(gene, Gene)}
        for gene in settings.genes
    }
    table = settings_table(settings, Evolution) | {"genes": genes, "fitness": settings.fitness}
    fault = refusal_of(read_evolution, table) if genes else "it has no gene. Add one."
    if len(genes) < len(settings.genes):
        fault = "two genes have one name. Rename one."
    if fault:
        reading.report(None, fault, "evolution")
    # With a stand-in for the fitness, code that reads the genes can still be checked.
    candidates = (table, table | {"fitness": "0"})
    return next((candidate for candidate in candidates if not refusal_of(read_evolution, candidate)), None)


def _range_of(owner: FuzzyVariable | HanibalGene) -> list[float]:
    return [without_float_noise(owner.low), without_float_noise(owner.high)]
