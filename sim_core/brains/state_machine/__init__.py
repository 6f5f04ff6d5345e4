"""Compiles and runs state machines. Goals and behaviours run as states too."""
