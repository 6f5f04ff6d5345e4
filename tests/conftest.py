import collections
import gc

import pytest
from hypothesis import settings

# The first call of a kernel compiles it, so no example has a deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A suite's process holds millions of objects, which the collector would search again and again.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks two of every three cases of a test with `many_cases` as long."""
    seen = collections.Counter()
    for item in items:
        if item.get_closest_marker("many_cases"):
            if seen[item.path, item.originalname] % 3:
                item.add_marker(pytest.mark.long)
            seen[item.path, item.originalname] += 1
