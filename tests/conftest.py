from hypothesis import settings

# The first call of a kernel compiles it, so no example has a deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
