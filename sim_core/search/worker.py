"""The child process of search/pools.py. It reads requests until its input closes, as when its parent ends."""

import json
import sys
from pathlib import Path

from ..base.files import atomic_write
from .take import run_take_from_json


def main(scene_file: str, result_file: str) -> None:
    scene_text = Path(scene_file).read_text(encoding="utf-8")
    for line in sys.stdin:
        take = run_take_from_json(scene_text, json.loads(line))
        with atomic_write(result_file) as stream:
            stream.write(json.dumps(take).encode())
