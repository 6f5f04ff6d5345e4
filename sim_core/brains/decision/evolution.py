"""A genetic algorithm over properties of each emitter's agents. Children's genes replace their parents'."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints, RandomKeys
from ...base.clock import TICK_EPSILON, TICK_RATE
from ...language.call import Call
from ...scene.decision_models import Evolution
from ..common.compiler import BrainCompiler
from ..common.decision_context import group_indices


class GeneticAlgorithm:
    def __init__(self, compiler: BrainCompiler, evolution: Evolution) -> None:
        self._evolution, self._site = evolution, compiler.site("evolution")
        self._fitness = compiler.value(evolution.fitness, None, "evolution, fitness")

    def run(self, call: Call) -> None:
        """Breeds if a generation ends. They count from the first frame, so a population breeds together."""
        tick, period = call.world.tick, max(self._evolution.every * TICK_RATE, 1)
        if tick == 0 or (tick + TICK_EPSILON) // period == (tick - 1 + TICK_EPSILON) // period:
            return
        fitness, agents = self._fitness(call), call.agents
        for _, indices in group_indices(agents.emitter[call.rows]):
            indices = indices[np.argsort(agents.birth_number[call.rows[indices]])]
            self._breed(call.subset(indices), fitness[indices])

    def _breed(self, call: Call, fitness: Floats) -> None:
        evolution, chromosomes = self._evolution, self._encoded(call)
        generation = np.array([random_numbers.key_of(self._site.key, call.world.tick)], np.uint64)
        keys = random_numbers.joined_keys(call.keys, generation)
        mothers, fathers = (chromosomes[self._parents(keys, fitness, role)] for role in ("mother", "father"))
        bits = np.arange(chromosomes.shape[1])
        cuts = 1 + np.floor(random_numbers.uniform(keys, "cut") * (len(bits) - 1))
        cuts[random_numbers.uniform(keys, "crossover") >= evolution.crossover] = len(bits)
        children = np.where(bits < cuts[:, None], mothers, fathers)
        bit_keys = random_numbers.joined_keys(keys[:, None], bits)
        children ^= random_numbers.uniform(bit_keys, "mutation") < evolution.mutation
        replaced = np.sort(np.argsort(-fitness, kind="stable")[evolution.elite :])
        self._write_genes(call.subset(replaced), children[replaced])

    def _parents(self, keys: RandomKeys, fitness: Floats, role: str) -> Ints:
        """Returns one parent's index for each child, by tournament or by roulette wheel."""
        if self._evolution.selection == "tournament":
            draws = (random_numbers.uniform(keys, role, side) for side in range(2))
            one, other = ((draw * len(keys)).astype(int) for draw in draws)
            return np.where(fitness[one] >= fitness[other], one, other)
        shares = fitness - min(fitness.min(), 0)
        wheel = np.cumsum(shares if shares.any() else shares + 1)
        spins = random_numbers.uniform(keys, role) * wheel[-1]
        return np.searchsorted(wheel, spins, side="right").clip(max=len(keys) - 1)

    def _encoded(self, call: Call) -> Bools:
        """Returns chromosomes, agents x bits: the genes in order, each with its highest bit first."""
        parts = []
        for name, gene in self._evolution.genes.items():
            share = np.interp(call.agents.properties[name][call.rows], gene.range, (0, 1))
            steps = np.rint(share * (2**gene.bits - 1)).astype(np.int64)
            parts.append((steps[:, None] >> np.arange(gene.bits)[::-1]) & 1 > 0)
        return np.hstack(parts)

    def _write_genes(self, call: Call, chromosomes: Bools) -> None:
        for name, gene in self._evolution.genes.items():
            gene_bits, chromosomes = chromosomes[:, : gene.bits], chromosomes[:, gene.bits :]
            steps = gene_bits @ (1 << np.arange(gene.bits)[::-1])
            call.write_column(name, np.interp(steps, (0, 2**gene.bits - 1), gene.range))
