"""The lie of the land. Run this file to write it into the scene file's grid."""

import math
import re
from pathlib import Path

CORNER = (-66, -24)
SPACING = 3
COLUMNS, ROWS = 46, 23

# Height, wavelength, direction in degrees, and phase.
SWELLS = ((1.7, 62, 12, 1.15), (1.0, 47, 68, 0.2), (0.4, 27, 140, 2.0), (0.12, 14, 35, 0.5))


def height(x: float, y: float) -> float:
    """Long swells on a slope that rises to the north and the west, and into greater hills far away."""
    swell = sum(
        size * math.cos(math.tau * _along(x, y, degrees) / length + phase)
        for size, length, degrees, phase in SWELLS
    )
    slope = 9 * math.tanh(y / 110) - 5 * math.tanh(x / 90)
    far = min(max(math.hypot(x, 1.6 * y) - 100, 0) / 250, 1)
    hills = 9 * math.sin(_along(x, y, 50) / 37) + 8 * math.sin(_along(x, y, 160) / 51 + 1)
    return round(5 + swell * (1 - far) + slope + far * hills, 2)


def _along(x: float, y: float, degrees: float) -> float:
    return x * math.cos(math.radians(degrees)) + y * math.sin(math.radians(degrees))


def grid_heights() -> list[list[float]]:
    return [
        [height(CORNER[0] + SPACING * column, CORNER[1] + SPACING * row) for column in range(COLUMNS)]
        for row in range(ROWS)
    ]


def _as_toml() -> str:
    lines = [f"corner = {list(CORNER)}", f"spacing = {SPACING}", "heights = ["]
    for row in grid_heights():
        parts = (", ".join(f"{z:5.2f}" for z in row[start : start + 14]) for start in range(0, len(row), 14))
        lines.append("    [" + ",\n     ".join(parts) + "],")
    return "\n".join(["[ground.grid]", *lines, "]\n"])


if __name__ == "__main__":
    scene_file = Path(__file__).resolve().parents[2] / "scenes" / "herd.toml"
    text = re.sub(r"(?s)\[ground\.grid\].*", _as_toml(), scene_file.read_text("utf-8"))
    scene_file.write_text(text, "utf-8")
