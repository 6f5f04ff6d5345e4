"""Checks and compiles all the code in a scene: its brains, cues and outcomes."""

from dataclasses import replace

from ..base.errors import BrainError, Problem
from ..brains.state_machine.compiled_brains import CompiledBrains
from ..scene.brain import Brain
from ..scene.model import Scene
from ..scene.parameters import search_parameters
from ..scene.sub_brains import Brains, call_problems
from .outcomes.conflicts import conflicts_in
from .outcomes.measures import Measures


class CompiledScene(CompiledBrains):
    """A scene's compiled brains, with the measures of its outcomes."""

    def __init__(self, scene: Scene, *, debug: bool = False) -> None:
        super().__init__(scene, debug=debug)
        self.measures = Measures(self.entity_index, self.cues)
        # These stop the Director. To a bake they are only warnings.
        self.outcome_problems = [*self.measures.problems, *search_parameters(scene)[1]]
        warnings = dict.fromkeys((*self.outcome_problems, *conflicts_in(scene)))
        self.problems += [problem._replace(is_error=False) for problem in warnings]


def problems_in(scene: Scene) -> list[Problem]:
    """Returns all that is wrong or doubtful in a scene's code, the errors first."""
    cycles = list(call_problems(scene.brains))
    if not cycles:
        return CompiledScene(scene).problems
    # With those calls cut, the rest can still be checked.
    brains = _without_call_cycles(scene.brains, [emitter.brain for emitter in scene.emitters])
    while faults := list(call_problems(brains)):
        for fault in faults:
            brain = brains[fault.brain or ""]
            states = (
                replace(state, brain=None) if fault.state in (None, state.name) else state
                for state in brain.states
            )
            brains[brain.name] = replace(brain, states=tuple(states))
    return cycles + CompiledScene(replace(scene, brains=brains)).problems


def _without_call_cycles(brains: Brains, roots: list[str]) -> dict[str, Brain]:
    """Cuts only the calls that lead back, so that each called brain still has its callers' properties."""
    done: dict[str, Brain] = {}
    for root in (*roots, *brains):
        path = [] if root in done else [root]
        while path:
            brain = brains[path[-1]]
            if deeper := sorted(brain.calls - done.keys() - set(path)):
                path.append(deeper[0])
                continue
            states = (replace(state, brain=None) if state.brain in path else state for state in brain.states)
            done[brain.name] = replace(brain, states=tuple(states))
            path.pop()
    return {name: done[name] for name in brains}


def compile_scene(scene: Scene, *, debug: bool = False) -> CompiledScene:
    """Compiles all of a scene's code, and raises its first error."""
    compiled = CompiledScene(scene, debug=debug)
    for problem in compiled.problems:
        if problem.is_error:
            raise BrainError(problem)
    return compiled
