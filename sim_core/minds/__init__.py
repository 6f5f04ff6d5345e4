"""What chooses a state in place of transitions, and what any brain can run besides: see mind.py."""
