"""The tick, the recorder, locked crowds, Live and the warm-up. Start reading at simulation.py."""
