"""Sample maps: points that are scattered by an image's brightness."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Floats
from ...base.errors import Finding, PlacementError, position_tuple
from ...scene.controls import SampleMap
from ...scene.model import Control, Scene
from ...spatial.spacing import sample_with_spacing
from .maps import channel_of
from .transforms import PosedControl


class PosedSampleMap(PosedControl[SampleMap]):
    def __init__(self, scene: Scene, control: Control, form: SampleMap) -> None:
        super().__init__(scene, control, form)
        basis = self.first_flat_transform()
        sides = np.linalg.norm(basis.axes, axis=0)
        self._local = scatter_by_brightness(form, sides, random_numbers.key_of(scene.seed, "sample map"))
        if len(self._local) < form.count:
            message = (
                f'Sample map "{self.name}" has room for about {len(self._local):,} points that are '
                f"{form.spacing:g} m apart, not {form.count:,}. Lower its count or spacing, or enlarge it."
            )
            spot = position_tuple(basis.origin)
            raise PlacementError(Finding("sample_map", self.name, message, spot, is_error=True))

    def points(self, time: float) -> Floats:
        return self.transform(time).to_world(self._local)


def scatter_by_brightness(form: SampleMap, sides: Floats, key: int) -> Floats:
    """Returns points in the map's own space, too few if no more fit. Any first part is a fair sample too."""
    image = form.picture.pixels[0]
    weights = np.cumsum(np.maximum(channel_of(image, "brightness"), 0) * np.maximum(image[..., 3], 0))
    rows, columns = image.shape[:2]

    def candidates(tries: int) -> Floats:
        keys = random_numbers.numbered_keys(key, np.arange(tries))
        pixels = np.searchsorted(weights, random_numbers.uniform(keys, "pixel") * weights[-1], side="right")
        row, column = np.divmod(pixels, columns)
        x = (column + random_numbers.uniform(keys, "x")) / columns
        y = (row + random_numbers.uniform(keys, "y")) / rows
        return np.column_stack([x - 0.5, y - 0.5, 0 * x]) * sides

    return sample_with_spacing(candidates, form.count, form.spacing) / sides
