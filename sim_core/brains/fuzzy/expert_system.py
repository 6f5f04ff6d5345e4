"""A brain's fuzzy expert system, ready to run: sensors in, first-level decision elements out."""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from ...base.columns import NONE
from ...language.call import Call
from ...language.source import CodeSource
from ...scene.decision_models import ExpertSystem
from ..common.compiler import BrainCompiler
from ..common.decision_context import indices_where
from ..common.memory_layout import MemoryLayout
from . import inference
from .memberships import ramps_of, strips_of
from .rule_parser import RuleInstruction, Terms, as_code, parse_conclusions, parse_premise

RuleParser = Callable[[CodeSource, Terms, Terms], list[RuleInstruction]]


class CompiledExpert:
    def __init__(self, compiler: BrainCompiler, expert: ExpertSystem, layout: MemoryLayout) -> None:
        self._expert, self._layout = expert, layout
        self.every = compiler.value(expert.every, None, "fuzzy, every")
        self._sensors = []
        for name, sensor in expert.inputs.items():
            is_on = compiler.conditions(sensor.on, None, f'input "{name}", on')
            self._sensors.append((is_on, compiler.value(sensor.value, None, f'input "{name}", value')))
        inputs = {name: variable.terms for name, variable in expert.inputs.items()}
        outputs = {name: variable.terms for name, variable in expert.outputs.items()}

        def parse(read: RuleParser, text: str, part: str) -> list[RuleInstruction] | None:
            code = as_code(text)
            return compiler.try_compile(lambda source, _: read(source, inputs, outputs), code, None, part)

        self._rules: dict[int, tuple[list[RuleInstruction], list[RuleInstruction]]] = {}
        for index, rule in enumerate(expert.rules):
            if rule.enabled:
                premise = parse(parse_premise, rule.when, f"fuzzy rule {index + 1}, when")
                conclusions = parse(parse_conclusions, rule.then, f"fuzzy rule {index + 1}, then")
                if premise and conclusions:
                    self._rules[index] = premise, conclusions
        concluded = {word.variable for _, conclusions in self._rules.values() for word in conclusions}
        is_whole = len(self._rules) == sum(rule.enabled for rule in expert.rules)
        for name in (name for name in expert.outputs if is_whole and name not in concluded):
            fault = "no rule that is switched on concludes it, so it keeps its default. Add one."
            compiler.report(None, f'output "{name}"', fault, is_error=False)

    def infer(self, call: Call) -> None:
        """Reads the sensors, runs the fuzzy rules, and writes the outputs to the agents' properties."""
        expert, layout = self._expert, self._layout
        values = np.full((len(self._sensors), call.count), np.nan)
        for row, (on, value), sensor in zip(values, self._sensors, expert.inputs.values(), strict=True):
            if len(indices := indices_where(on, call)) == call.count:
                np.clip(value(call), *sensor.range, out=row)
            elif len(indices):
                row[indices] = value(call.subset(indices)).clip(*sensor.range)
        results = np.empty((len(expert.outputs), call.count))
        strengths = np.zeros((len(expert.rules) * (layout.inputs != NONE), call.count))
        inference.infer(self._system, values, results, strengths)
        for name, row in zip(expert.outputs, results, strict=True):
            call.write_column(name, row)
        if layout.inputs != NONE:
            explanation = np.vstack([values, strengths])
            call.agents.brain_memory[layout.inputs : layout.factors, call.rows] = explanation

    @functools.cached_property
    def _system(self) -> inference.FuzzySystem:
        """The expert system as the flat arrays that the inference kernel takes."""
        expert = self._expert
        terms: list[tuple[int, int, int]] = []
        ramps: list[tuple[float, ...]] = []
        floors, input_terms = [], {}
        for index, (name, variable) in enumerate(expert.inputs.items()):
            for term, corners in variable.terms.items():
                input_terms[name, term], term_ramps = len(terms), ramps_of(corners)
                terms.append((index, len(ramps), len(ramps) + len(term_ramps)))
                floors.append(corners[0][1])
                ramps += term_ramps
        lines, shapes, outputs = [], [], []
        output_terms: dict[tuple[str, str], int] = {}
        for index, (name, output) in enumerate(expert.outputs.items()):
            first, (start, end) = len(output_terms), output.range
            span = end - start
            outputs.append((start, span, output.default))
            output_terms |= {(name, term): first + n for n, term in enumerate(output.terms)}
            for strip in strips_of(list(output.terms.values()), output.range):
                for rank, (number, left, right, one, other) in enumerate(strip):
                    high, low = (left, right) if one >= other else (right, left)
                    lines.append((index, first + number, rank == 0))
                    degrees = min(one, other), abs(one - other)
                    shapes.append(((high - start) / span, (low - high) / span, *degrees))
        words = []
        heights: list[int] = []  # of the stack, after each word of a premise
        for index, (premise, conclusions) in self._rules.items():
            words += [(word.operation, input_terms.get(word[1:], 0)) for word in premise]
            words.append((inference.END, index))
            words += [(inference.CONCLUDE, output_terms[word[1:]]) for word in conclusions]
            heights += itertools.accumulate(1 if word.term else -1 for word in premise)
        return inference.FuzzySystem(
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
