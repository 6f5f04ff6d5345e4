"""How a vehicle moves on its path. `chassis.py` describes it, and `driving.py` animates it."""
