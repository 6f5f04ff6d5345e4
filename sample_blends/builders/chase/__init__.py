"""The chase sample: a fox and a rabbit, among haycocks."""
