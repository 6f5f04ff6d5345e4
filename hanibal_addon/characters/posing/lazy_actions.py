"""A clip's actions, each of which is written only when it is first asked for. A re-bake seldom needs any."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from bpy.types import ID, Action

from .curve_mapping import ActionTarget
from .sampled_clips import Curves, write_actions


class LazyActions(Mapping[ActionTarget, Action]):
    """The actions that `write_actions` makes of these curves. Each is added to `created` as it is written."""

    def __init__(self, name: str, curves: Curves, frames: float, created: list[ID]) -> None:
        self._name, self._frames, self._created = name, frames, created
        self._curves: dict[ActionTarget, Curves] = defaultdict(dict)
        self._written: dict[ActionTarget, Action] = {}
        for channel, values in curves.items():
            self._curves[channel.target][channel] = values

    def __getitem__(self, target: ActionTarget) -> Action:
        if target in self._curves and target not in self._written:
            self._written |= write_actions(self._name, self._curves[target], self._frames, self._created)
        return self._written[target]

    def __iter__(self) -> Iterator[ActionTarget]:
        return iter(self._curves)

    def __len__(self) -> int:
        return len(self._curves)


def curves_digest(curves: Curves, target: ActionTarget) -> str:
    """Returns a digest of those of the curves that go into one target's action."""
    own = {channel: values for channel, values in curves.items() if channel.target == target}
    layout = [(channel.path, channel.index_in_array, len(values)) for channel, values in own.items()]
    values = np.concatenate(list(own.values())).astype(np.float32)
    return hashlib.blake2b(ascii(layout).encode() + values.tobytes(), digest_size=8).hexdigest()
