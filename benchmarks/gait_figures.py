"""Measures a stride of each capture, and prints the library's walk and run beside them. It needs bpy.

With --keep, the captures' figures are stored for the test that holds the library to them.
"""

import argparse
import contextlib
import io
import json

from folders import CHECKOUT
from gaits.captures import CAPTURES, captured_stride
from gaits.figures import figures_of, library_stride, table

from hanibal.sim_core.animation.retargeting.library import read_library


def captured_ranges(gait: str) -> dict[str, list[float]]:
    """Returns the least and the most of each figure over a gait's captures."""
    with contextlib.redirect_stdout(io.StringIO()):
        figures = [figures_of(captured_stride(capture)) for capture in CAPTURES[gait]]
    return {
        name: [round(end(each[name] for each in figures), 1) for end in (min, max)] for name in figures[0]
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="write tests/fixtures/captured_gaits.json")
    keeps = parser.parse_args().keep
    captured = {gait: captured_ranges(gait) for gait in CAPTURES}
    print(table(captured, {gait: figures_of(library_stride(read_library(), gait)) for gait in CAPTURES}))
    if keeps:
        text = json.dumps(captured, indent=1).replace("\n   ", " ").replace("\n  ]", " ]")
        (CHECKOUT / "tests" / "fixtures" / "captured_gaits.json").write_text(text + "\n", encoding="utf-8")
