"""Random yards with places of every kind, judged from the recording alone."""

from support.random_places import faults_in, shot_of_yards
from support.shots import run


def test_nobody_shares_a_slot_cuts_in_waits_for_ever_jumps_or_walks_through_furniture():
    document, yards = shot_of_yards([7, 16], seconds=80)
    recording = run(**document)
    assert [fault for yard in yards for fault in faults_in(recording, yard)] == []
