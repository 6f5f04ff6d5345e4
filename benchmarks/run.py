"""Runs the benchmarks and prints each figure beside its target. Exits with 1 if one is missed."""

import os
import sys

import alarms
import brains
import decks
import dithering
import fallen
import flock
import footwork
import instances
import keys
import memory
import minds
import places
import posture
import ragdolls
import retakes
import retargeting
import riders
import rounds
import scale
import seats
import sets
import sitting
import skate
import stadium
import step
import still_sets
import swing
import traffic
import trodden
import vehicles
import viewport

import hanibal


def main() -> int:
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    figures = []
    hanibal.register()
    try:
        # Memory comes first: a child process starts with its parent's peak.
        for benchmark in (
            memory,
            fallen,
            instances,
            retakes,
            viewport,
            rounds,
            step,
            scale,
            sets,
            places,
            still_sets,
            seats,
            trodden,
            brains,
            alarms,
            traffic,
            decks,
            ragdolls,
            minds,
            dithering,
            stadium,
            flock,
            keys,
            retargeting,
            sitting,
            riders,
            swing,
            skate,
            footwork,
            vehicles,
            posture,
        ):
            for figure in benchmark.measure():
                print(figure, flush=True)
                figures.append(figure)
    finally:
        hanibal.unregister()
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
