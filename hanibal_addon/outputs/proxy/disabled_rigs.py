"""Takes a bake's rigs out of the viewport's dependency graph, and puts them back. Renders keep them.

The crowds' collections are disabled in viewports, and whatever must stay is also linked into the proxy's.
Blender would still evaluate the rigs for two reasons, so both are put aside meanwhile: the scene points to
their collections, and their viewport visibility has keys.
"""

from collections import Counter
from collections.abc import Iterable, Sequence, Set

import bpy
from bpy.types import Action, Collection, FCurve, Object, Scene

from ...blender import versions
from ...blender.bake_marks import is_baked
from ...blender.hidden_data import is_hidden_data
from ...properties.access import settings_of
from ..baked_agents import ALL_CROWDS, bake_collections, drop_pointers, has_bake, restore_pointers
from .storage import is_proxy, is_proxy_shared, proxy_of

_DISABLED, _PARKED = "hanibal_disabled", "hanibal_parked"
# The second path leads nowhere. The edit hash reads only what follows its bracket, so this is no edit.
_PATH, _PARKED_PATH = "hide_viewport", '["hanibal_parked"].hide_viewport'


def are_rigs_disabled(scene: Scene) -> bool:
    return any(entry.token for entry in settings_of(scene).baked_collections)


def is_disabled_for_proxy(crowd: Collection) -> bool:
    """Tells whether a crowd's collection was disabled here, rather than by the artist."""
    return crowd.get(_DISABLED) is not None


def disable_rigs(
    scene: Scene, proxy: Collection, crowds: Set[Collection], shown: Set[Object], parts: Iterable[Object]
) -> None:
    """Shows the proxy in place of the crowds, but for the objects `shown`. `parts` are all their others."""
    root = bake_collections(scene)[ALL_CROWDS]
    if proxy not in root.children.values():
        root.children.link(proxy)
        proxy.hide_viewport = False
    # An object that is hidden even for a moment may lose its selection, hence this order.
    _enable_crowds_except(scene, crowds)
    _link_only(proxy, shown, root)
    for crowd in crowds:
        if not is_disabled_for_proxy(crowd):
            crowd.hide_viewport = crowd[_DISABLED] = True
    _park_only(scene, parts)
    drop_pointers(scene)
    _unlink_proxies_except(scene, proxy)


def enable_rigs(scene: Scene) -> None:
    """Takes the proxy out of the scene, and leaves the bake as it would be without one."""
    if not are_rigs_disabled(scene):
        return
    # A new scene that has copied another's settings must leave that one's proxy alone.
    if is_proxy_shared(scene) and not has_bake(scene):
        settings_of(scene).viewport_proxy = None
    _enable_crowds_except(scene, set())
    _park_only(scene, ())
    _unlink_proxies_except(scene, None)
    if proxy := proxy_of(scene):
        _link_only(proxy, set(), bake_collections(scene).get(ALL_CROWDS) or scene.collection)
        proxy.hide_viewport = True
    restore_pointers(scene)


def visibility_curve(obj: Object) -> FCurve | None:
    """Returns the curve of an object's visibility in viewports, whether or not it has been put aside."""
    action = _action_of(obj)
    return _find_curve(action, _PARKED_PATH if action.get(_PARKED) else _PATH) if action else None


def _link_only(proxy: Collection, wanted: Set[Object], home: Collection) -> None:
    """Makes these the objects beside the proxy's players. One that the artist has added there goes `home`."""
    linked = {obj for obj in proxy.objects if not is_hidden_data(obj)}
    for obj in linked - wanted:
        if obj.users < 2 or not (is_baked(obj) or len(obj.users_collection) > 1):
            home.objects.link(obj)
        proxy.objects.unlink(obj)
    for obj in wanted - linked:
        proxy.objects.link(obj)


def _enable_crowds_except(scene: Scene, crowds: Set[Collection]) -> None:
    """Enables all other collections that were disabled for this scene, and the artist's copies of them."""
    kept = {*crowds, *_other_scenes_crowds(scene)}
    for collection in filter(is_disabled_for_proxy, bpy.data.collections):
        if collection not in kept:
            del collection[_DISABLED]
            collection.hide_viewport = False


def _park_only(scene: Scene, parts: Iterable[Object]) -> None:
    """Puts these objects' visibility keys aside, and gives all others of this scene theirs back."""
    users = Counter(filter(None, map(_action_of, parts)))
    # A linked duplicate of an agent shares its actions, and needs the keys.
    wanted = {action for action, count in users.items() if count >= action.users - action.use_fake_user}
    kept = {_action_of(obj) for crowd in _other_scenes_crowds(scene) for obj in crowd.objects}
    parked = {action for action in bpy.data.actions if action.get(_PARKED)}
    for action in parked - wanted - kept:
        del action[_PARKED]
        if curve := _find_curve(action, _PARKED_PATH):
            curve.data_path = _PATH
    for action in wanted - parked:
        if curve := _find_curve(action, _PATH):
            curve.data_path, action[_PARKED] = _PARKED_PATH, True


def _unlink_proxies_except(scene: Scene, kept: Collection | None) -> None:
    """Unlinks the scene's proxy and the artist's copies of it, but not those of other scenes' bakes."""
    others = {proxy_of(other) for other in bpy.data.scenes} - {proxy_of(scene)}
    for parent in (scene.collection, *bpy.data.collections):
        for child in parent.children[:]:
            if is_proxy(child) and child != kept and child not in others:
                parent.children.unlink(child)


def _other_scenes_crowds(scene: Scene) -> Sequence[Collection]:
    """Returns the collections whose rigs are disabled for the proxies of other scenes."""
    others = (other for other in bpy.data.scenes if other != scene and are_rigs_disabled(other))
    crowds = {crowd for other in others for crowd in bake_collections(other).values()}
    return list(crowds.difference(bake_collections(scene).values())) if crowds else []


def _action_of(obj: Object) -> Action | None:
    animation = obj.animation_data
    return animation.action if animation else None


def _find_curve(action: Action, path: str) -> FCurve | None:
    return next(filter(None, (curves.find(path) for _, curves in versions.curves_by_slot(action))), None)
