"""What a scene stores of its proxy: a collection with the objects that play it, and the agents that it has.

The proxy knows an agent by a key that follows from all that was baked for it. So it serves every later bake
for the agents that have stayed the same.
"""

from collections.abc import Collection as Container
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import ID, Collection, Object, Scene

from ...blender.bake_marks import mark_baked
from ...blender.crowd_objects import is_crowd
from ...blender.hidden_data import get_column, is_hidden_data, mark_hidden_data, set_column
from ...blender.stubs import mesh_data
from ...properties.access import may_rewrite, settings_of
from ..baked_agents import has_bake
from ..instances.instance_cache import AGENT, FIRST, LAST

NAME = "Viewport proxy"
_MARK, _SUSPENDED = "hanibal_proxy", "hanibal_suspended"
_TRUE_LAST = "hanibal_true_last"  # the last frame of each life, whether or not the proxy shows it


def new_proxy(players: Sequence[Object], keys: Sequence[str], source: str, created: list[ID]) -> Collection:
    """Returns the collection of a new proxy. `source` is a checksum of the characters that it shows."""
    proxy = mark_hidden_data(bpy.data.collections.new(NAME), created)
    proxy[_MARK] = {"keys": " ".join(keys), "source": source}
    proxy.hide_render = proxy.hide_viewport = True
    mark_baked(proxy)
    lives = mesh_data(players[0])
    set_column(lives, _TRUE_LAST, get_column(lives, LAST))
    for player in players:
        proxy.objects.link(player)
    return proxy


def proxy_of(scene: Scene) -> Collection | None:
    return settings_of(scene).viewport_proxy


def is_proxy(collection: Collection) -> bool:
    return collection.get(_MARK) is not None


def is_proxy_shared(scene: Scene) -> bool:
    """Tells whether the scene's proxy is also that of another scene's bake, as after copying a scene."""
    others = (other for other in bpy.data.scenes if other != scene)
    return any(proxy_of(other) == proxy_of(scene) and has_bake(other) for other in others)


def is_suspended(scene: Scene) -> bool:
    """Tells whether the scene has a proxy that is put aside until it is asked for again."""
    proxy = proxy_of(scene)
    return proxy is not None and bool(proxy.get(_SUSPENDED))


def set_suspended(scene: Scene, is_wanted: bool) -> None:
    if (proxy := proxy_of(scene)) and is_suspended(scene) != is_wanted and may_rewrite(scene):
        proxy[_SUSPENDED] = is_wanted


def source_of(proxy: Collection) -> str:
    return proxy[_MARK]["source"]


def agent_numbers(proxy: Collection) -> dict[str, int]:
    """Returns the number of each agent in the proxy's cache, by the agent's key."""
    return {key: number for number, key in enumerate(proxy[_MARK]["keys"].split())}


def players_of(proxy: Collection) -> list[Object]:
    """Returns the objects that play the proxy, the main one first, or none if that has been deleted."""
    players = sorted(filter(is_hidden_data, proxy.objects), key=is_crowd, reverse=True)
    return players if players and is_crowd(players[0]) else []


def show_agents(player: Object, numbers: Container[int]) -> None:
    """Makes the proxy show the agents with these numbers. The lives of all others end before they begin."""
    lives = mesh_data(player)
    is_shown = np.isin(get_column(lives, AGENT), list(numbers))
    last = np.where(is_shown, get_column(lives, _TRUE_LAST), get_column(lives, FIRST) - 1)
    if not np.array_equal(last, get_column(lives, LAST)):
        lives.attributes.remove(lives.attributes[LAST])
        set_column(lives, LAST, last)
        lives.update_tag()
