"""`hanibal-sim takes` and `hanibal-sim direct`."""

import argparse
import csv
import dataclasses
import io
from collections.abc import Generator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..base.errors import HanibalError
from ..base.files import check_outputs, replacing
from ..base.stepwise import Result, finished
from ..recording.csv_file import as_text
from ..scene_file.common.table import Table
from ..scene_file.common.text import check_suffix, given
from ..scene_file.outcomes import effort_document, read_effort
from ..scene_file.write_scene import save_scene
from ..simulation.loading import load_scene
from .director import Progress, directing, taking
from .take import Take


def add_commands(commands: Any) -> None:
    takes = commands.add_parser(
        "takes", help="run many seeds or settings, and compare them", allow_abbrev=False
    )
    takes.set_defaults(act=_takes)
    takes.add_argument("scene", type=Path, help="a scene file, TOML or JSON")
    takes.add_argument("-n", "--count", type=int, default=12, metavar="N", help="so many takes (default: 12)")
    takes.add_argument("--settings", action="store_true", help="spread what may vary, instead of the seed")
    takes.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="the contact sheet (.png, .svg or .pdf)"
    )
    takes.add_argument(
        "--csv", type=Path, metavar="FILE", help="save the values and measures here, as a table"
    )
    takes.add_argument("--pick", nargs=2, metavar=("N", "FILE"), help="save take N as a scene file")
    direct = commands.add_parser(
        "direct", help="search for a shot that meets its outcomes", allow_abbrev=False
    )
    direct.set_defaults(act=_direct)
    direct.add_argument("scene", type=Path, help="a scene file, TOML or JSON")
    direct.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the directed scene file"
    )
    direct.add_argument(
        "--simulations", type=int, metavar="N", help="run at most N (default: the scene's, or 200)"
    )
    direct.add_argument(
        "--seeds", type=int, metavar="N", help="demand success on N seeds (default: the scene's, or 1)"
    )
    direct.add_argument(
        "--nearest", action="store_true", help="if it is not met, save the nearest all the same"
    )
    for parser in (takes, direct):
        where = parser.add_mutually_exclusive_group()
        where.add_argument(
            "--workers", type=int, metavar="N", help="so many processes (default: one for each core)"
        )
        where.add_argument(
            "--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://host:8786"
        )
        parser.add_argument(
            "--store",
            type=Path,
            metavar="FILE",
            help="keep finished takes here (default: beside the output, as .takes)",
        )


def _where(options: argparse.Namespace, outputs: list[Path | None]) -> dict[str, Any]:
    named = list(filter(None, outputs))
    check_outputs(options.scene, named)
    store = options.store or (named[0].with_suffix(".takes") if named else None)
    check_outputs(options.scene, [*named, *filter(None, [store])])
    return {"workers": options.workers, "scheduler": options.scheduler, "store": store}


def _direct(options: argparse.Namespace) -> None:
    scene, where = load_scene(options.scene), _where(options, [options.output])
    check_suffix(options.output)
    asked = effort_document(scene.effort) | given(simulations=options.simulations, seeds=options.seeds)
    scene = dataclasses.replace(scene, effort=read_effort(Table(asked, "The command")))
    directed = _with_bar(directing(scene, **where), "Directing")
    if directed.is_met or options.nearest:
        save_scene(directed.scene, options.output)
    if not directed.is_met:
        saved = "The nearest is saved" if options.nearest else "Nothing is saved (--nearest would)"
        raise HanibalError(f"{directed.message}\n{saved}. The takes are kept in {where['store']}.")
    print(directed.message)


def _takes(options: argparse.Namespace) -> None:
    scene, (number, picked) = load_scene(options.scene), options.pick or ("1", None)
    where = _where(options, [options.output, options.csv, picked and Path(picked)])
    if picked:
        check_suffix(picked)
    if options.output:
        from ..debug import path_plot  # matplotlib takes a second to import.

        path_plot.picture_format(options.output)
    if picked and not (number.isdecimal() and 1 <= int(number) <= options.count):
        raise HanibalError(f'There is no take "{number}". Pick one from 1 to {options.count}.')
    takes = _with_bar(taking(scene, options.count, settings=options.settings, **where), "Takes")
    for place, take in enumerate(takes, start=1):
        values = (f"{name} = {value:.10g}" for name, value in take.values.items() if options.settings)
        said = [
            f"seed {take.seed}",
            *values,
            *map(str, take.outcomes),
            *filter(None, [take.error and f"failed: {take.error}"]),
        ]
        print(f"Take {place}: {'; '.join(said)}")
    if options.csv:
        _save_table([outcome.name for outcome in scene.outcomes], takes, options.csv)
    if options.output:
        from .contact_sheet import save_sheet

        save_sheet(scene, takes, options.output)
    if all(take.error for take in takes):
        raise HanibalError(f"Every take has failed. The first said: {takes[0].error}")
    if picked and (int(number) > len(takes) or takes[int(number) - 1].error):
        raise HanibalError(f"Take {number} has failed, or is the same as an earlier one. Pick another.")
    if picked:
        save_scene(takes[int(number) - 1].applied_to(scene), picked)


def _with_bar(steps: Generator[Progress, None, Result], title: str) -> Result:
    with tqdm(desc=title, unit=" takes", leave=False, mininterval=0.5, delay=0.5) as bar:

        def show(progress: Progress) -> None:
            if progress.best:
                bar.set_postfix_str("best: " + "; ".join(map(str, progress.best.outcomes)), refresh=False)
            bar.total = progress.most
            bar.update(progress.done - bar.n)

        return finished(steps, show)


def _save_table(outcomes: list[str], takes: list[Take], path: Path) -> None:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["take", "seed", *map(as_text, [*takes[0].values, *outcomes]), "met", "error"])
    for number, take in enumerate(takes, start=1):
        measures: list[Any] = [each.value for each in take.outcomes] or [""] * len(outcomes)
        table.writerow(
            [number, take.seed, *take.values.values(), *measures, int(take.is_met), as_text(take.error or "")]
        )
    with replacing(path) as stream:
        stream.write(text.getvalue().encode(errors="replace"))
