"""Decides which agents the viewport plays as their real rigs, and has the proxy show all the others.

An agent is real while it is selected, active, hidden, edited or tied to, and if the proxy lacks it.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Collection, LayerCollection, Object, Scene, ViewLayer

from ...sim_core.base.stepwise import run_to_end
from ..blender.bake_marks import agent_root, is_baked
from ..blender.geometry import read_array
from ..blender.hidden_data import is_hidden_data
from ..blender.stubs import current_context
from ..outputs.baked_agents import ALL_CROWDS, bake_collections
from ..outputs.proxy import disabled_rigs, storage
from ..outputs.proxy.disabled_rigs import are_rigs_disabled, enable_rigs, is_disabled_for_proxy
from ..outputs.proxy.exporters import wrap_exporters
from ..outputs.proxy.ties import tied_roots
from ..outputs.proxy.writer import PLAYER_NAME
from ..properties.access import may_rewrite, settings_of
from .edit_detection.stamps import find_edited_roots
from .proxy_building import keyed_agents

Agents = Mapping[Object, Sequence[Object]]  # each agent's objects, by its root

_AGENTS_PER_CHECK = 25


@dataclass
class ProxyState:
    """What is known of a scene's agents until its file is closed. Each set has `session_uid`s of roots."""

    pauses: int = 0  # while above 0, nothing is updated
    is_new: bool = False  # whatever waits to be evaluated was changed by a bake, and is no edit
    picked: set[int] = field(default_factory=set)  # given to a script, which may evaluate them
    tied: set[int] | None = None  # None until they have been looked for
    is_edited: dict[int, bool] = field(default_factory=dict)  # for those that have been checked
    selected_whole: set[int] = field(default_factory=set)  # their parts were selected along with the root


states: dict[int, ProxyState] = defaultdict(ProxyState)  # by the scene's `session_uid`


def state_of(scene: Scene) -> ProxyState:
    return states[scene.session_uid]


def view_layer_of(scene: Scene) -> ViewLayer:
    """Returns the view layer in which the artist sees a scene."""
    context = current_context()
    return context.view_layer if context.scene == scene else scene.view_layers[0]


def suspend_proxy(scene: Scene, is_suspended: bool) -> None:
    """Makes all agents real from now on, or goes back to the proxy."""
    storage.set_suspended(scene, is_suspended)
    state_of(scene).picked.clear()
    refresh_proxy(scene)


@contextmanager
def pausing_proxy(scene: Scene) -> Iterator[None]:
    """Meanwhile leaves the proxy and the rigs as they are, whatever happens to the scene."""
    state = state_of(scene)
    state.pauses += 1
    try:
        yield
    finally:
        state.pauses -= 1


@contextmanager
def real_rigs(scene: Scene) -> Iterator[None]:
    """Meanwhile takes the proxy out of the scene, and has all rigs evaluated."""
    update_proxy(scene)
    try:
        with pausing_proxy(scene):
            if are_rigs_disabled(scene):
                enable_rigs(scene)
                view_layer_of(scene).update()
            yield
    finally:
        refresh_proxy(scene)


def replace_proxy(scene: Scene, proxy: Collection | None) -> None:
    """Gives a scene the proxy of its next bake. Call it before the swap, and `show_new_proxy` after."""
    enable_rigs(scene)
    was_suspended = storage.is_suspended(scene)
    settings_of(scene).viewport_proxy = proxy
    storage.set_suspended(scene, was_suspended)


def show_new_proxy(scene: Scene) -> None:
    """Has the proxy take the place of a new bake's rigs, none of them edited, before the next evaluation."""
    if proxy := storage.proxy_of(scene):
        proxy.name, storage.players_of(proxy)[0].name = storage.NAME, PLAYER_NAME
        state = state_of(scene)
        uids = (
            read_array(crowd.objects, "session_uid", 1, np.int32)
            for crowd in bake_collections(scene).values()
        )
        state.tied, state.is_edited = None, {uid: False for each in uids for uid in each[:, 0].tolist()}
        state.is_new = True
        scene.update_tag()


def refresh_proxy(scene: Scene, seconds: float = math.inf) -> bool:
    """Does `update_proxy`, and evaluates the scene, so that what that changed is not taken for an edit."""
    is_done = update_proxy(scene, seconds)
    if are_rigs_disabled(scene) and not state_of(scene).pauses:
        state_of(scene).is_new = False
        with pausing_proxy(scene):
            view_layer_of(scene).update()
    return is_done


def update_proxy(scene: Scene, seconds: float = math.inf) -> bool:
    """Makes the agents real that must be, and leaves the others to the proxy.

    It looks for edits for so many seconds. Returns False if that has left agents unchecked.
    """
    state, proxy = state_of(scene), storage.proxy_of(scene)
    if state.pauses or not (proxy or are_rigs_disabled(scene)) or not may_rewrite(scene):
        return True
    layer, root = view_layer_of(scene), bake_collections(scene).get(ALL_CROWDS)
    root_layer = root and _find_layer(layer.layer_collection, root)
    if proxy and root_layer and _has_artist_asked_for_rigs(scene, proxy, root_layer):
        storage.set_suspended(scene, True)
    players = storage.players_of(proxy) if proxy and is_proxy_wanted(scene) else []
    if not (proxy and players and root_layer):
        state.tied, state.is_edited = None, {}
        enable_rigs(scene)
        return True
    wrap_exporters(real_rigs)
    _deselect(scene, players)
    crowds = _crowds_to_disable(scene, root_layer)
    objects = dict.fromkeys(obj for crowd, is_shown in crowds.items() if is_shown for obj in crowd.objects)
    (agents, numbers), linked = proxied_agents(proxy, objects), set(proxy.objects)
    disabled = {top for top, parts in agents.items() if not linked.issuperset(parts)}
    candidates = _candidates(scene, agents)
    is_done = _check_for_edits(scene, candidates, seconds)
    # Until it has been checked, an agent stays as it is.
    proxied = [top for top in candidates if not state.is_edited.get(top.session_uid, top not in disabled)]
    was_disabled = are_rigs_disabled(scene)
    if proxied or not all(crowds.values()):
        parts = {part for top in proxied for part in agents[top] if part != top}
        unseen = (obj for crowd, is_shown in crowds.items() if not is_shown for obj in crowd.objects)
        parts.update(filter(is_baked, unseen))
        disabled_rigs.disable_rigs(scene, proxy, crowds.keys(), objects.keys() - parts, parts)
        storage.show_agents(players[0], [numbers[top] for top in proxied])
    else:
        enable_rigs(scene)
    _complete_selection(scene, agents, disabled.difference(proxied) if was_disabled else set())
    return is_done


def proxied_agents(proxy: Collection, objects: Iterable[Object]) -> tuple[Agents, dict[Object, int]]:
    """Returns the whole agents among these objects that the proxy has, and by root their numbers in it."""
    (agents, keys), known = keyed_agents(objects), storage.agent_numbers(proxy)
    numbers = {root: known[key] for root, key in keys.items() if key in known}
    return {root: agents[root] for root in numbers}, numbers


def is_proxy_wanted(scene: Scene) -> bool:
    """Tells whether the settings allow a proxy. The debugger's colours are on the rigs themselves."""
    settings = settings_of(scene)
    is_off = settings.output.proxy == "OFF" or settings.coloured_by or storage.is_suspended(scene)
    return not (is_off or storage.is_proxy_shared(scene))


def _has_artist_asked_for_rigs(scene: Scene, proxy: Collection, root: LayerCollection) -> bool:
    """Tells whether the artist has enabled a crowd's collection, or has hidden or unlinked the proxy's."""
    if not are_rigs_disabled(scene):
        return False
    crowds, layer = bake_collections(scene).values(), _find_layer(root, proxy)
    is_hidden = layer is None or proxy.hide_viewport or (_is_shown(root) and not _is_shown(layer))
    return is_hidden or any(is_disabled_for_proxy(crowd) and not crowd.hide_viewport for crowd in crowds)


def _crowds_to_disable(scene: Scene, root: LayerCollection) -> dict[Collection, bool]:
    """Returns the crowds that the proxy may stand for, each with whether the view layer shows it.

    A collection that the artist has moved, disabled, instanced or given children is left alone.
    """
    baked = bake_collections(scene).values()
    pointers = Counter(
        entry.collection for each in bpy.data.scenes for entry in settings_of(each).baked_collections
    )
    return {
        crowd: _is_shown(layer)
        for layer in root.children
        if (crowd := layer.collection) in baked and not crowd.children and crowd.users == 1 + pointers[crowd]
        if is_disabled_for_proxy(crowd) or not crowd.hide_viewport
    }


def _candidates(scene: Scene, agents: Agents) -> Agents:
    """Returns those of the agents that may be left to the proxy, unless they have been edited."""
    state, layer = state_of(scene), view_layer_of(scene)
    if state.tied is None:
        state.tied = {root.session_uid for root in tied_roots(scene, agents)}
    chosen = (obj for each in scene.view_layers for obj in (*each.objects.selected, each.objects.active))
    real = (
        {agent_root(obj).session_uid for obj in chosen if obj and is_baked(obj)} | state.tied | state.picked
    )
    real |= {root.session_uid for root, parts in agents.items() if _is_partly_hidden(parts, layer)}
    for uid in real:
        state.is_edited.pop(uid, None)
    return {root: parts for root, parts in agents.items() if root.session_uid not in real}


def _is_partly_hidden(parts: Iterable[Object], layer: ViewLayer) -> bool:
    """Tells whether the artist has hidden any of an agent's objects in the viewport."""
    return any(
        part.hide_get(view_layer=layer)
        or (part.hide_viewport and not part.hide_render and not disabled_rigs.visibility_curve(part))
        for part in parts
    )


def _check_for_edits(scene: Scene, agents: Agents, seconds: float) -> bool:
    """Checks the agents that have not been, for about so many seconds. Returns whether it got to all."""
    is_edited, deadline = state_of(scene).is_edited, time.monotonic() + seconds
    waiting = [root for root in agents if root.session_uid not in is_edited]
    collection = bake_collections(scene)[ALL_CROWDS]
    while waiting:
        roots, waiting = waiting[:_AGENTS_PER_CHECK], waiting[_AGENTS_PER_CHECK:]
        edited = run_to_end(find_edited_roots((obj for root in roots for obj in agents[root]), collection))
        is_edited |= {root.session_uid: root in edited for root in roots}
        if time.monotonic() > deadline:
            break
    return not waiting


def _complete_selection(scene: Scene, agents: Agents, enabled: Set[Object]) -> None:
    """Selects the parts of agents that have just been `enabled`, which nobody could select until now.

    A selected root stands for its whole agent, which is deselected with it too. An active part is selected.
    """
    layer, whole = view_layer_of(scene), state_of(scene).selected_whole
    selected, active = set(layer.objects.selected), layer.objects.active
    changes: dict[Object, bool] = {}
    for root, objects in agents.items():
        parts = (
            [obj for obj in objects if obj != root] if root in enabled or root.session_uid in whole else []
        )
        if root in enabled and root in selected:
            whole.add(root.session_uid)
            changes |= dict.fromkeys(parts, True)
        elif root in enabled and active in parts:
            changes[active] = True
        elif parts and root not in selected:
            whole.discard(root.session_uid)
            changes |= dict.fromkeys(
                parts if selected.issuperset(parts) and active not in parts else (), False
            )
    for part in changes:
        # Its keys have not been evaluated while it was disabled.
        curve = disabled_rigs.visibility_curve(part)
        if curve and part.hide_viewport != bool(curve.evaluate(scene.frame_current_final)):
            part.hide_viewport = not part.hide_viewport
    for part, is_selected in changes.items():
        part.select_set(is_selected, view_layer=layer)


def _deselect(scene: Scene, players: Iterable[Object]) -> None:
    """Keeps the proxy itself from being selected, and so from being moved, copied or exported."""
    for layer in scene.view_layers:
        for player in set(layer.objects.selected).intersection(players):
            player.select_set(False, view_layer=layer)
        if layer.objects.active and is_hidden_data(layer.objects.active):
            layer.objects.active = None


def _find_layer(parent: LayerCollection, collection: Collection) -> LayerCollection | None:
    if parent.collection == collection:
        return parent
    return next(filter(None, (_find_layer(child, collection) for child in parent.children)), None)


def _is_shown(layer: LayerCollection) -> bool:
    return not (layer.exclude or layer.hide_viewport)
