"""Reads the model of a vehicle, and takes it apart into what each of its joints moves."""
