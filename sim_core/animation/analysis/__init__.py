"""Works out a character's anatomy, loops, root motion and strides from samples of its poses."""
