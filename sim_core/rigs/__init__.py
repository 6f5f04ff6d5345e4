"""Understanding a character from samples of its poses: legs, loops, travel, strides and footfalls."""
