"""Two jobs that write to one folder at the same time. Here they have one process id, as in two containers."""

import pytest

from hanibal import sim_core
from hanibal.sim_core.base.files import atomic_write
from hanibal.sim_core.base.stepwise import run_to_end
from hanibal.sim_core.search.scheduler import TakeScheduler
from support.shots import scene_of


def shot():
    return scene_of(frames=2, emitter=[{"brain": "idle", "points": [[0, 0]]}])


def test_each_file_gets_its_own_bytes(tmp_path):
    with atomic_write(tmp_path / "first") as first, atomic_write(tmp_path / "second") as second:
        first.write(b"of the first job")
        second.write(b"second")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "first": b"of the first job",
        "second": b"second",
    }


def test_a_job_that_fails_leaves_the_other_s_file_whole(tmp_path):
    with atomic_write(tmp_path / "first") as first:
        first.write(b"whole")
        with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "second"):
            raise KeyboardInterrupt
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"first": b"whole"}


def kept_takes(store):
    """Returns how many takes the store holds, after checking that it serves two without growing."""
    before = store.read_text()
    assert len(sim_core.takes(shot(), 2, workers=0, store=store)) == 2
    assert store.read_text() == before
    return before.count('"shot"')


def test_two_jobs_that_begin_one_store_of_takes_leave_it_readable(tmp_path):
    store = tmp_path / "shared.takes"
    sim_core.takes(shot(), 2, workers=0, store=store)
    header, *takes = store.read_text().splitlines()
    # Each job that found the file empty adds a header, at the end of whatever is there by then.
    store.write_text("\n".join([header + header, takes[0] + header, takes[1]]))
    assert kept_takes(store) == 2


def test_a_store_that_another_job_deletes_is_begun_again(tmp_path):
    store = tmp_path / "shared.takes"
    with TakeScheduler(shot(), workers=0, store=store) as studio:
        store.unlink()
        run_to_end(studio.run([studio.request_for([])]))
    sim_core.takes(shot(), 2, workers=0, store=store)
    assert kept_takes(store) == 2
