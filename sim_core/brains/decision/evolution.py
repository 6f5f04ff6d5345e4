"""A genetic algorithm over properties of each emitter's agents. Children take their parents' places."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints, Keys
from ...base.clock import SLACK, TICK_RATE
from ...language.call import Call
from ...scene.decision_models import Evolution
from ..common.compiler import Compiler
from ..common.decision_context import groups_of


class Breeder:
    def __init__(self, compiler: Compiler, evolution: Evolution) -> None:
        self._evolution, self._site = evolution, compiler.site("evolution")
        self._fitness = compiler.value(evolution.fitness, None, "evolution, fitness")

    def run(self, call: Call) -> None:
        """Generations are counted from the first frame, so that all of one population breed together."""
        tick, period = call.world.tick, max(self._evolution.every * TICK_RATE, 1)
        if tick == 0 or (tick + SLACK) // period == (tick - 1 + SLACK) // period:
            return
        fitness, agents = self._fitness(call), call.agents
        for _, places in groups_of(agents.emitter[call.rows]):
            places = places[np.argsort(agents.number[call.rows[places]])]
            self._breed(call.where(places), fitness[places])

    def _breed(self, call: Call, fitness: Floats) -> None:
        evolution, chromosomes = self._evolution, self._encoded(call)
        keys = random_numbers.joined_keys(
            call.keys, np.array([random_numbers.key_of(self._site.key, call.world.tick)], np.uint64)
        )
        mothers, fathers = (chromosomes[self._parents(keys, fitness, role)] for role in ("mother", "father"))
        bits = np.arange(chromosomes.shape[1])
        cuts = 1 + np.floor(random_numbers.uniform(keys, "cut") * (len(bits) - 1))
        cuts[random_numbers.uniform(keys, "crossover") >= evolution.crossover] = len(bits)
        children = np.where(bits < cuts[:, None], mothers, fathers)
        children ^= (
            random_numbers.uniform(random_numbers.joined_keys(keys[:, None], bits), "mutation")
            < evolution.mutation
        )
        others = np.sort(np.argsort(-fitness, kind="stable")[evolution.elite :])
        self._decode(call.where(others), children[others])

    def _parents(self, keys: Keys, fitness: Floats, role: str) -> Ints:
        if self._evolution.selection == "tournament":
            one, other = (
                (random_numbers.uniform(keys, role, side) * len(keys)).astype(int) for side in range(2)
            )
            return np.where(fitness[one] >= fitness[other], one, other)
        shares = fitness - min(fitness.min(), 0)
        wheel = np.cumsum(shares if shares.any() else shares + 1)
        return np.searchsorted(wheel, random_numbers.uniform(keys, role) * wheel[-1], side="right").clip(
            max=len(keys) - 1
        )

    def _encoded(self, call: Call) -> Bools:
        """Agents x bits: the genes one after another, each with its highest bit first."""
        parts = []
        for name, gene in self._evolution.genes.items():
            share = np.interp(call.agents.properties[name][call.rows], gene.range, (0, 1))
            steps = np.rint(share * (2**gene.bits - 1)).astype(np.int64)
            parts.append((steps[:, None] >> np.arange(gene.bits)[::-1]) & 1 > 0)
        return np.hstack(parts)

    def _decode(self, call: Call, chromosomes: Bools) -> None:
        for name, gene in self._evolution.genes.items():
            own, chromosomes = chromosomes[:, : gene.bits], chromosomes[:, gene.bits :]
            steps = own @ (1 << np.arange(gene.bits)[::-1])
            call.write_own(name, np.interp(steps, (0, 2**gene.bits - 1), gene.range))
