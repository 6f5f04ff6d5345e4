"""A brain's fuzzy expert system, ready to run: sensors in, first-level decision elements out."""

import functools
import itertools

import numpy as np

from ...base.columns import NONE
from ...language.call import Call
from ...scene.decision_models import Expert
from ..common.compiler import Compiler
from ..common.decision_context import holding
from ..common.memory_layout import Layout
from . import inference, rule_parser
from .memberships import ramps_of, strips_of
from .rule_parser import Word, as_code, conclusions_of, premise_of

_OPERATIONS = {
    rule_parser.IS: inference.IS,
    rule_parser.IS_NOT: inference.IS_NOT,
    rule_parser.AND: inference.AND,
    rule_parser.OR: inference.OR,
}


class CompiledExpert:
    def __init__(self, compiler: Compiler, expert: Expert, layout: Layout) -> None:
        self._expert, self._layout = expert, layout
        self.every = compiler.value(expert.every, None, "fuzzy, every")
        self._sensors = [
            (
                compiler.conditions(each.on, None, f'input "{name}", on'),
                compiler.value(each.value, None, f'input "{name}", value'),
            )
            for name, each in expert.inputs.items()
        ]
        terms = {
            "inputs": {name: each.terms for name, each in expert.inputs.items()},
            "outputs": {name: each.terms for name, each in expert.outputs.items()},
        }
        self._rules: dict[int, tuple[list[Word], list[Word]]] = {}
        for index, rule in enumerate(expert.rules):
            premise, conclusions = (
                compiler.tried(
                    lambda source, _, read=read: read(source, **terms),  # type: ignore[misc]
                    as_code(getattr(rule, key)),
                    None,
                    f"fuzzy rule {index + 1}, {key}",
                )
                if rule.enabled
                else None
                for key, read in (("when", premise_of), ("then", conclusions_of))
            )
            if premise and conclusions:
                self._rules[index] = premise, conclusions
        concluded = {word.variable for _, conclusions in self._rules.values() for word in conclusions}
        is_whole = len(self._rules) == sum(rule.enabled for rule in expert.rules)
        for name in (name for name in expert.outputs if is_whole and name not in concluded):
            fault = "no rule that is switched on concludes it, so it keeps its default. Add one."
            compiler.report(None, f'output "{name}"', fault, is_error=False)

    def infer(self, call: Call) -> None:
        expert, layout = self._expert, self._layout
        values = np.full((len(self._sensors), call.count), np.nan)
        for own, (on, value), each in zip(values, self._sensors, expert.inputs.values(), strict=True):
            if len(places := holding(on, call)) == call.count:
                np.clip(value(call), *each.range, out=own)
            elif len(places):
                own[places] = value(call.where(places)).clip(*each.range)
        results = np.empty((len(expert.outputs), call.count))
        strengths = np.zeros((len(expert.rules) * (layout.inputs != NONE), call.count))
        inference.infer(self._system, values, results, strengths)
        for name, own in zip(expert.outputs, results, strict=True):
            call.write_own(name, own)
        if layout.inputs != NONE:
            call.agents.mind[layout.inputs : layout.factors, call.rows] = np.vstack([values, strengths])

    @functools.cached_property
    def _system(self) -> inference.System:
        expert = self._expert
        terms: list[tuple[int, int, int]] = []
        ramps: list[tuple[float, ...]] = []
        floors, input_terms = [], {}
        for index, (name, variable) in enumerate(expert.inputs.items()):
            for term, corners in variable.terms.items():
                input_terms[name, term], own = len(terms), ramps_of(corners)
                terms.append((index, len(ramps), len(ramps) + len(own)))
                floors.append(corners[0][1])
                ramps += own
        lines, shapes = [], []
        output_terms: dict[tuple[str, str], int] = {}
        for index, (name, output) in enumerate(expert.outputs.items()):
            first, (start, end) = len(output_terms), output.range
            output_terms |= {(name, term): first + n for n, term in enumerate(output.terms)}
            for strip in strips_of(list(output.terms.values()), output.range):
                for rank, (place, left, right, one, other) in enumerate(strip):
                    high, low = (left, right) if one >= other else (right, left)
                    lines.append((index, first + place, rank == 0))
                    span = end - start
                    shapes.append(
                        ((high - start) / span, (low - high) / span, min(one, other), abs(one - other))
                    )
        words = []
        for index, (premise, conclusions) in self._rules.items():
            words += [(_OPERATIONS[each.operation], input_terms.get(each[1:], 0)) for each in premise]
            words += [
                (inference.END, index),
                *((inference.CONCLUDE, output_terms[each[1:]]) for each in conclusions),
            ]
        heights = (
            height
            for premise, _ in self._rules.values()
            for height in itertools.accumulate(1 if word.term else -1 for word in premise)
        )
        outputs = [
            (each.range.min, each.range.max - each.range.min, each.default)
            for each in expert.outputs.values()
        ]
        return inference.System(
            terms=np.array(terms, np.int64).reshape(-1, 3),
            floors=np.array(floors, float),
            ramps=np.array(ramps, float).reshape(-1, 4),
            words=np.array(words, np.int64).reshape(-1, 2),
            weights=np.array([rule.weight for rule in expert.rules], float),
            lines=np.array(lines, np.int64).reshape(-1, 3),
            shapes=np.array(shapes, float).reshape(-1, 4),
            outputs=np.array(outputs, float).reshape(-1, 3),
            output_terms=len(output_terms),
            depth=max(heights, default=1),
        )
