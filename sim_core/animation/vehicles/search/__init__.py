"""Finds the wheels, front, fork, pedals and seats of any model. Start at `survey.py`."""
