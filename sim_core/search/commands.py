"""`hanibal-sim takes` and `hanibal-sim direct`."""

import argparse
import csv
import dataclasses
import functools
import io
from collections.abc import Generator
from pathlib import Path

from tqdm import tqdm

from ..base.errors import HanibalError
from ..base.files import atomic_write, check_outputs
from ..base.stepwise import Result, run_to_end
from ..recording.csv_file import escape_formula
from ..scene_file.common.settings import written_settings
from ..scene_file.common.table import Table
from ..scene_file.common.text import check_suffix, without_empty
from ..scene_file.outcomes import read_search_settings
from ..scene_file.write_scene import save_scene
from ..simulation.loading import load_scene
from .director import DirectorProgress, direct_in_steps, takes_in_steps
from .take import Take

_add_file = functools.partial(argparse.ArgumentParser.add_argument, type=Path, metavar="FILE")
_add_number = functools.partial(argparse.ArgumentParser.add_argument, type=int, metavar="N")
_add_flag = functools.partial(argparse.ArgumentParser.add_argument, action="store_true")


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    add_parser = functools.partial(commands.add_parser, allow_abbrev=False)
    takes = add_parser("takes", help="run many seeds or settings, and compare them")
    takes.set_defaults(act=_run_takes)
    takes.add_argument("scene", type=Path, help="a scene file, TOML or JSON")
    _add_number(takes, "-n", "--count", default=12, help="so many takes (default: 12)")
    _add_flag(takes, "--settings", help="spread what may vary, instead of the seed")
    _add_file(takes, "-o", "--output", help="the contact sheet (.png, .svg or .pdf)")
    _add_file(takes, "--csv", help="save the values and measures here, as a table")
    takes.add_argument("--pick", nargs=2, metavar=("N", "FILE"), help="save take N as a scene file")
    direct = add_parser("direct", help="search for a shot that meets its outcomes")
    direct.set_defaults(act=_run_direct)
    direct.add_argument("scene", type=Path, help="a scene file, TOML or JSON")
    _add_file(direct, "-o", "--output", required=True, help="the directed scene file")
    _add_number(direct, "--simulations", help="run at most N (default: the scene's, or 200)")
    _add_number(direct, "--seeds", help="demand success on N seeds (default: the scene's, or 1)")
    _add_flag(direct, "--nearest", help="if it is not met, save the nearest all the same")
    for parser in (takes, direct):
        pool = parser.add_mutually_exclusive_group()
        workers_help = "so many processes (default: one for each core)"
        pool.add_argument("--workers", type=int, metavar="N", help=workers_help)
        pool.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://host:8786")
        _add_file(parser, "--store", help="keep finished takes here (default: beside the output, as .takes)")


def _store_path(options: argparse.Namespace, outputs: list[Path | None]) -> Path | None:
    """Checks that the outputs can be written, and returns the path of the takes file, if there is one."""
    named = list(filter(None, outputs))
    check_outputs(options.scene, named)
    store = options.store or (named[0].with_suffix(".takes") if named else None)
    check_outputs(options.scene, [*named, *filter(None, [store])])
    return store


def _run_direct(options: argparse.Namespace) -> None:
    scene, store = load_scene(options.scene), _store_path(options, [options.output])
    check_suffix(options.output)
    asked = written_settings(scene.effort)
    asked |= without_empty(simulations=options.simulations, seeds=options.seeds)
    scene = dataclasses.replace(scene, effort=read_search_settings(Table(asked, "The command")))
    steps = direct_in_steps(scene, workers=options.workers, scheduler=options.scheduler, store=store)
    directed = _run_with_progress_bar(steps, "Directing")
    if directed.is_met or options.nearest:
        save_scene(directed.scene, options.output)
    if not directed.is_met:
        saved = "The nearest is saved" if options.nearest else "Nothing is saved (--nearest would)"
        raise HanibalError(f"{directed.message}\n{saved}. The takes are kept in {store}.")
    print(directed.message)


def _run_takes(options: argparse.Namespace) -> None:
    scene, (number, picked) = load_scene(options.scene), options.pick or ("1", None)
    store = _store_path(options, [options.output, options.csv, picked and Path(picked)])
    if picked:
        check_suffix(picked)
    if options.output:
        from ..debug import plots  # matplotlib takes a second to import.

        plots.picture_format(options.output)
    if picked and not (number.isdecimal() and 1 <= int(number) <= options.count):
        raise HanibalError(f'There is no take "{number}". Pick one from 1 to {options.count}.')
    run_on = {"workers": options.workers, "scheduler": options.scheduler}
    steps = takes_in_steps(scene, options.count, settings=options.settings, store=store, **run_on)
    takes = _run_with_progress_bar(steps, "Takes")
    for ordinal, take in enumerate(takes, start=1):
        values = (f"{name} = {value:.10g}" for name, value in take.values.items() if options.settings)
        failure = [f"failed: {take.error}"] if take.error else []
        parts = [f"seed {take.seed}", *values, *map(str, take.outcomes), *failure]
        print(f"Take {ordinal}: {'; '.join(parts)}")
    if options.csv:
        _save_takes_csv([outcome.name for outcome in scene.outcomes], takes, options.csv)
    if options.output:
        from .contact_sheet import save_contact_sheet

        save_contact_sheet(scene, takes, options.output)
    if all(take.error for take in takes):
        raise HanibalError(f"Every take has failed. The first said: {takes[0].error}")
    if picked and (int(number) > len(takes) or takes[int(number) - 1].error):
        raise HanibalError(f"Take {number} has failed, or is the same as an earlier one. Pick another.")
    if picked:
        save_scene(takes[int(number) - 1].applied_to(scene), picked)


def _run_with_progress_bar(steps: Generator[DirectorProgress, None, Result], title: str) -> Result:
    with tqdm(desc=title, unit=" takes", leave=False, mininterval=0.5, delay=0.5) as bar:

        def show(progress: DirectorProgress) -> None:
            if progress.best:
                bar.set_postfix_str("best: " + "; ".join(map(str, progress.best.outcomes)), refresh=False)
            bar.total = progress.total
            bar.update(progress.done - bar.n)

        return run_to_end(steps, show)


def _save_takes_csv(outcomes: list[str], takes: list[Take], path: Path) -> None:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["take", "seed", *map(escape_formula, [*takes[0].values, *outcomes]), "met", "error"])
    for number, take in enumerate(takes, start=1):
        measures: list[float | str] = [outcome.value for outcome in take.outcomes] or [""] * len(outcomes)
        error = escape_formula(take.error or "")
        table.writerow([number, take.seed, *take.values.values(), *measures, int(take.is_met), error])
    with atomic_write(path) as stream:
        stream.write(text.getvalue().encode(errors="replace"))
