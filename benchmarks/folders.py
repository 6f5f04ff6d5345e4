"""Where the benchmarks read and write."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SCENES = CHECKOUT / "sample_blends" / "scenes"
IMAGES = CHECKOUT / "docs" / "images"
DATA = CHECKOUT.parent / "shared" / "data"  # other people's, and no part of the project
