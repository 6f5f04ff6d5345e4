"""Values that fit almost nowhere, and the places of a document to put them."""

ODD = [
    *(0, -1, 1, 2, 0.5, 1e-300, 1e12, -1e30, 1e30, 10**400, float("nan"), float("inf"), True, None),
    *(
        "",
        " ",
        "a/b",
        "idle",
        "defeated",
        "é\0",
        "1 / 0",
        "position",
        "target",
        "None",
        "mood",
        "dance",
        "nap",
    ),
    *(
        [],
        [[]],
        [0],
        [1, 0],
        [0, 1],
        [0, 0, 0],
        [1, 1, 1, 1],
        [[0, 0], [0, 0]],
        ["a", 1],
        {},
        {"a": {}},
        [{}],
    ),
]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])
