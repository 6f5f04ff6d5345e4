"""What any kind of brain can have, as its tables: triggers, an expert system and evolution."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...sim_core.scene_file.brains.evolution import read_evolution
from ...sim_core.scene_file.brains.expert_system import read_input, read_output
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.common.text import Document, given
from ..blender.units import as_typed
from ..properties.lines import lines_in
from .nodes import links
from .nodes.fuzzy_terms import corners_of
from .read_context import Reading, fault_in


def trigger_tables(reading: Reading) -> list[Document]:
    return [
        {"every": as_typed(node.every), "do": lines_in(node.do), "at": reading.place(node)}
        for node in reading.outline.live(links.TRIGGER)
    ]


def expert_table(reading: Reading) -> Document:
    return given(
        every=reading.tree.perception.strip(),
        input=_variables(reading, links.INPUT, read_input),
        output=_variables(reading, links.OUTPUT, read_output),
        rule=[
            {"when": rule.when, "then": rule.then, "weight": as_typed(rule.weight), "enabled": rule.enabled}
            for rule in reading.outline.fuzzy_rules()
        ],
    )


def _variables(reading: Reading, kind: str, read: Callable[[str, Table], object]) -> Document:
    variables = {}
    for name, node in reading.named(
        reading.outline.live(kind), "input" if kind == links.INPUT else "output"
    ).items():
        terms = {term.name: corners_of(term) for term in node.terms}
        if len(terms) < len(node.terms):
            reading.report_on(node, "two of its terms have one name. Rename one.")
        if not terms:
            reading.report_on(node, "it has no term. Add one in the sidebar.")
            continue
        code = {"value": node.value, "on": lines_in(node.on)} if kind == links.INPUT else {}
        own = code or {"threshold": as_typed(node.threshold), "default": as_typed(node.default)}
        variable = own | {"id": reading.ids[node], "range": _ends(node), "terms": terms}
        variable["at"] = reading.place(node)
        stand_in = code | {"terms": {term: [0, 0.5, 1] for term in terms if term.isidentifier()}}
        variables[name] = reading.checked(node, partial(read, name), variable, stand_in)
    return given(**variables)


def evolution_table(reading: Reading) -> Document | None:
    settings = reading.tree.evolution
    if not settings.enabled:
        return None
    genes = {
        gene.name: {"id": reading.ids[gene], "range": _ends(gene), "bits": gene.bits}
        for gene in settings.genes
    }
    table = {key: as_typed(getattr(settings, key)) for key in ("every", "crossover", "mutation")} | {
        "genes": genes,
        "fitness": settings.fitness,
        "selection": settings.selection.lower(),
        "elite": settings.elite,
    }
    fault = fault_in(read_evolution, table) if genes else "it has no gene. Add one."
    if fault := "two genes have one name. Rename one." if len(genes) < len(settings.genes) else fault:
        reading.report(None, fault, "evolution")
    # Code that reads the genes can still be checked.
    return next(
        (each for each in (table, table | {"fitness": "0"}) if not fault_in(read_evolution, each)), None
    )


def _ends(owner: Any) -> list[float]:
    return [as_typed(owner.low), as_typed(owner.high)]
