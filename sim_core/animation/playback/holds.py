"""What a recording holds of those who carry items.

A held item is a rider. Its seat in the channel "ride" is minus a `Grip`, and its offset leads from the hands.
"""

# The columns of the channel "reach": a `Grip`; how firmly the hands hold, from 0 to 1; half the item's width;
# how far the hands are on their way to a point; and that point, in the agent's frame.
GRIP, HOLDS, HALF_WIDTH, AIMS, POINT, COLUMNS = 0, 1, 2, 3, slice(4, 7), 7
