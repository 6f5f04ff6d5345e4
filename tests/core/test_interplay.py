"""What entities do to each other: writes, claims, spawning and removing, and looking at neighbours."""

import numpy as np
import pytest

from hanibal import sim_core
from support import run_python
from support.shots import closest_approach, run, scene_of
from support.thinkers import assert_alike, brain, doing, market, named, row, shot_of, state, states_of, way

NOBODY = {"type": "entity"}


def test_writes_come_after_the_owner_s_own_assignments_first_and_sums_last():
    code = "world.x += 1\nworld.x *= 2\nworld.x = 3\nworld.x = 5\nworld.y -= 1\nworld.y /= 2\nseen = world.x"
    world = {"properties": {"x": 0, "y": 0}, "perform": "x = 100\ny = 80"}
    recording = run(**shot_of(doing(code, seen=-1), world=world))
    assert (recording.shared["world.x"][1], recording.shared["world.y"][1]) == (5 * 8 + 3, 80 / 8 - 3)
    assert recording.properties["seen"][:3].T.tolist() == [[-1, 0, 43]] * 3


def test_the_order_of_emitters_entities_and_points_changes_no_sum_or_product():
    points = np.random.default_rng(1).permutation(row(30)).tolist()
    code = """
        world.sum += exp(position.x) * (1 if position.x % 4 == 0 else -1) * 1e-9
        world.product *= 1 + position.x / 997
        nearest("pots").gold += position.x / 7
        heat = 0.5 * heat + mean("agents", 2.5, other.heat) + world.sum % 1e-3 + position.x
    """
    pots = [
        {"name": f"P{x}", "position": [x, 3], "groups": "pots", "properties": {"gold": 0}} for x in (9, 40)
    ]
    results = []
    for step in (1, -1):
        emitters = [{"name": str(n), "brain": "b", "points": points[n::3][::step]} for n in range(3)]
        shot = shot_of(doing(code, heat=0), emitter=emitters[::step], entity=pots[::step], frames=6)
        shot["record"] += ["P9.gold", "P40.gold"]
        recording = run(**shot, world={"properties": {"sum": 0, "product": 1}})
        results.append(
            (recording.shared, recording.properties["heat"][:, recording.position[0, :, 0].argsort()])
        )
    np.testing.assert_equal(*results)
    assert results[0][0]["P9.gold"][1] == pytest.approx(sum(range(0, 25, 2)) / 7)


def test_of_many_assignments_one_writer_s_is_drawn_each_tick():
    code = "world.x = position.x\nworld.at = position"
    shared = run(**shot_of(doing(code), frames=60, world={"properties": {"x": -1, "at": [0, 0]}})).shared
    assert set(shared["world.x"][1:]) == {0, 2, 4}
    assert set(map(tuple, shared["world.at"][1:])) == {(0, 0, 0), (2, 0, 0), (4, 0, 0)}


def by_name(recording, agents):
    """All that is recorded of these agents, in a form that does not depend on anybody's index."""
    order = [recording.entity_names.index(name) for name in agents]
    found = {name: values[:, order] for name, values in recording.properties.items()}
    found["stall"] = named(recording, found["stall"])
    return found | {"state": states_of(recording)[:, order], "alive": recording.alive[:, order]}, (
        recording.position[:, order]
    )


@pytest.fixture(scope="module")
def whole():
    recording = run(**market())
    assert recording.shared["world.sales"][-1] > 3
    assert recording.emitter.tolist().count(2) > 5, "some are spawned"
    assert not recording.alive[-1, recording.emitter == 2].all(), "some are removed"
    return recording


def reordered(shot):
    return shot | {"emitter": shot["emitter"][::-1], "entity": shot["entity"][::-1]}


def with_strangers(shot):
    strangers = {"name": "far", "brain": "wanderer", "points": row(5, 500)}
    return shot | {"emitter": [strangers, *shot["emitter"]]}


@pytest.mark.parametrize("changed", [reordered, with_strangers])
def test_neither_the_order_in_the_scene_nor_a_far_emitter_changes_anybody(whole, changed):
    other, agents = run(**changed(market())), whole.entity_names[: len(whole.emitter)]
    (expected, places), (found, other_places) = by_name(whole, agents), by_name(other, agents)
    np.testing.assert_equal(found, expected)
    np.testing.assert_equal(other.shared, whole.shared)
    np.testing.assert_allclose(other_places, places, atol=1e-4)


def test_a_snapshot_holds_claims_texts_spawned_agents_and_the_debugger_s_notes(whole):
    scene = scene_of(**market())
    first, second = (sim_core.Simulation(scene, debug=True) for _ in range(2))
    for _ in range(70):
        first.step()
    snapshot, views = first.snapshot(), []
    for simulation in (first, first, second):
        if views:
            simulation.restore(snapshot)
        while not simulation.finished:
            simulation.step()
        recording = simulation.recording()
        np.testing.assert_equal(recording.properties, whole.properties)
        np.testing.assert_equal(recording.position, whole.position)
        views.append([sim_core.inspect_agent(recording, agent, 110) for agent in range(len(whole.emitter))])
    assert views[0] == views[1] == views[2]


def test_the_number_of_threads_changes_nothing(whole, tmp_path):
    code = """
        import sys, numba
        from hanibal import sim_core
        from support.shots import run
        from support.thinkers import market
        for threads in (1, 2):
            numba.set_num_threads(threads)
            sim_core.save_recording(run(**market()), f"{sys.argv[1]}/{threads}")
    """
    run_python(code, tmp_path, NUMBA_NUM_THREADS="2")
    for threads in "12":
        assert_alike(sim_core.load_recording(tmp_path / threads), whole)


def queue(letting_go, points):
    main = brain(
        wait=state(way("sit", 'claim("Chair")')),
        sit=state(way("done", "state_ticks == 3"), leave=letting_go),
        done={},
    )
    chair = {"name": "Chair", "properties": {"by": NOBODY}, "perform": "by = holder(self)"}
    emitter = {"brain": "b", "points": points}
    return run(**shot_of(main, emitter=[emitter], entity=[chair], frames=30, record=["Chair.by"]))


@pytest.mark.parametrize("letting_go", ['release("Chair")', "remove()"])
def test_a_claim_goes_to_the_nearest_bidder_alone_until_it_lets_go(letting_go):
    recording = queue(letting_go, [[3, 0], [0, 1], [-4, 0], [0, -2]])
    sitting = (states_of(recording) == "sit") & recording.alive
    assert sitting.sum(axis=1).max() == 1
    assert sitting.sum(axis=0).tolist() == [3] * 4
    assert sitting.argmax(axis=0).argsort().tolist() == [1, 3, 0, 2]
    frames, sitters = np.nonzero(sitting)
    assert recording.shared["Chair.by"][frames].tolist() == sitters.tolist()
    assert recording.shared["Chair.by"][-1] == -1


def test_equally_near_bidders_get_one_winner_and_only_the_holder_can_release():
    main = doing('mine = claim("Chair")\nif time > 0 and not mine: release("Chair")', mine=False)
    emitter, winners = {"brain": "b", "points": [[1, 0], [0, 1], [-1, 0], [0, -1]]}, set()
    for seed in range(8):
        mine = run(**shot_of(main, emitter=[emitter], entity=[{"name": "Chair"}], frames=6, seed=seed))
        mine = mine.properties["mine"][2:]
        assert (mine == mine[0]).all()
        assert mine[0].sum() == 1
        winners.add(mine[0].argmax())
    assert len(winners) > 1


@pytest.mark.parametrize("leaving", ["remove(prey)", "prey.doomed = True"])
def test_every_reference_to_a_leaver_becomes_none_for_good(leaving):
    enter = 'prey = nearest("sheep")\nworld.prey = prey\nbrain.prey = prey\ngoal = prey'
    main = brain({"prey": NOBODY}, s={"enter": enter, "perform": f"if state_ticks == 2: {leaving}"})
    shot = shot_of(main | {"shared": {"prey": NOBODY}}, world={"properties": {"prey": NOBODY}}, frames=20)
    shot["emitter"].append({"name": "sheep", "brain": "sheep", "points": [[2, 3], [2, 9]]})
    shot["brain"]["sheep"] = doing("if doomed: respawn()", doomed=False)
    recording = run(**shot | {"record": ["prey", "goal"]})
    gone = recording.alive[:, 3].argmin()
    assert gone == (2 if "remove" in leaving else 3)
    assert recording.alive[-1].tolist() == [True] * 3 + ["remove" not in leaving, True]
    columns = [*recording.shared.values(), *(c for v in recording.properties.values() for c in v.T[:3])]
    assert [column.tolist() for column in columns] == [[3] * gone + [-1] * (20 - gone)] * 8


def nursery(main, child=None, **keys):
    shot = shot_of(main, {"child": child or doing("pass")}, **keys)
    shot["emitter"].insert(0, {"name": "kids", "brain": "child", "count": 0})
    return shot


def test_a_spawned_agent_is_there_from_the_next_tick_and_knows_its_spawner():
    main = doing('if every(2 * dt): spawn("kids", position + vector(0, state_ticks, 1))')
    child = brain({"x": -1, "luck": {"min": 0, "max": 1}}, s={"enter": "x = spawner.position.x"})
    recording = run(**nursery(main, child, frames=6, record=["x", "luck", "spawner"]))
    assert recording.emitter.tolist() == [1] * 3 + [0] * 6
    assert recording.birth_number.tolist() == [0, 1, 2, *range(6)]
    assert recording.alive.argmax(axis=0).tolist() == [0] * 3 + [2] * 3 + [4] * 3
    spawners = recording.properties["spawner"][-1, 3:]
    assert sorted(spawners) == [0, 0, 1, 1, 2, 2]
    assert recording.properties["x"][-1, 3:].tolist() == (2 * spawners).tolist()
    assert recording.position[-1, 3:].tolist() == [[2 * x, 2 + n // 3 * 2, 1] for n, x in enumerate(spawners)]
    assert len(set(recording.properties["luck"][-1, 3:])) == 6


def test_agents_spawned_onto_one_spot_come_apart():
    main = brain(s=state(way("s", "time == 0"), enter='spawn("kids", vector(0, 5, 0))\nspawn("kids")'))
    child = doing("pass", luck={"min": 0, "max": 1})
    recording = run(**nursery(main, child, frames=100, record=["luck"]))
    assert len(recording.emitter) == 3 + 12
    assert len(set(recording.properties["luck"][-1, 3:])) == 12, "not even twins of one tick are alike"
    assert closest_approach(recording, from_frame=99) > 0.35
    assert np.abs(recording.position).max() < 8


def test_the_world_can_fill_an_empty_shot():
    world = {"perform": 'if every(0.25) and count("kids") < 3: spawn("kids", vector(8 * time, 0, 0))'}
    emitter = {"name": "kids", "brain": "wanderer", "count": 0}
    recording = run(frames=40, emitter=[emitter], world=world, record=["spawner"])
    assert recording.alive.argmax(axis=0).tolist() == [6, 12, 18]
    assert named(recording, recording.properties["spawner"][-1]) == ["world"] * 3
    assert run(frames=3, emitter=[emitter]).position.shape == (3, 0, 3)


def test_runaway_spawning_is_stopped_at_its_line():
    main = doing('pass\nspawn("e", position + vector(random(-99, 99), random(-99, 99), 0))')
    with pytest.raises(sim_core.HanibalError, match=r'Frame 9: Brain "b", .*line 2: .*over 1,000 agents'):
        run(**shot_of(main, frames=1_000_000))


def test_neighbours_are_found_afresh_once_a_still_group_moves():
    code = 'n = count("agents", 2)\nif time > 0.5 and position.x > 4: move_to(vector(1, 0))'
    emitter = [{"brain": "b", "points": [[0, 0], [5, 0]]}]
    counts = run(**shot_of(doing(code, n=0), emitter=emitter, frames=24)).properties["n"][:, 0]
    assert (counts[10], counts[-1]) == (0, 1)


# So small that each has room to be born on its own random point.
SPECKS = {"brain": "b", "properties": {"radius": 0.01}}


def test_the_nearest_to_a_point_is_never_the_caller():
    points = np.random.default_rng(3).uniform(0, [30, 12, 2], (80, 3))
    main = doing('found = nearest_to("agents", position + vector(2, 0, 1))', found=NOBODY)
    found = run(**shot_of(main, emitter=[SPECKS | {"points": points}])).properties["found"][1]
    distance = np.linalg.norm(points[:, None] + [2, 0, 1] - points, axis=2)
    np.fill_diagonal(distance, np.inf)
    assert found.tolist() == distance.argmin(axis=1).tolist()


@pytest.mark.parametrize("radius", [0.5, 2, 7, None])
def test_neighbour_functions_agree_with_brute_force(radius):
    random = np.random.default_rng(2)
    points = random.uniform(0, [30, 12, 2], (160, 3))
    near = '"g"' if radius is None else '"g", r'
    code = f"""
        n = count({near})
        rich = count({near}, other.w > w)
        sum = total({near}, other.w)
        middle = mean({near}, other.position)
        first = nearest({near})
        richer = nearest({near}, other.w > w)
    """
    drawn = {"w": {"min": 0, "max": 1}, "r": {"min": (radius or 0) / 2, "max": radius or 0}}
    main = doing(code, **drawn, n=0, rich=0, sum=0, middle=[0, 0], first=NOBODY, richer=NOBODY)
    emitters = [SPECKS | {"points": points[:100], "groups": "g"}, SPECKS | {"points": points[100:]}]
    found = {name: values[1] for name, values in run(**shot_of(main, emitter=emitters)).properties.items()}
    w, distance = found["w"], np.linalg.norm(points[:, None] - points[:100], axis=2)
    is_near = (distance > 0) & (distance <= (found["r"][:, None] if radius else np.inf))
    is_richer = is_near & (w[:100] > w[:, None])
    for count, nearest, chosen in (("n", "first", is_near), ("rich", "richer", is_richer)):
        assert found[count].tolist() == chosen.sum(axis=1).tolist()
        expected = np.where(chosen.any(axis=1), np.where(chosen, distance, np.inf).argmin(axis=1), -1)
        assert found[nearest].tolist() == expected.tolist()
    np.testing.assert_allclose(found["sum"], is_near @ w[:100], rtol=1e-5)
    middles = is_near @ points[:100] / np.maximum(is_near.sum(axis=1), 1)[:, None]
    np.testing.assert_allclose(found["middle"], middles, rtol=1e-5)
