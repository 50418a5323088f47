from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    database=None,
    deadline=None,  # the first example may wait for the compiler
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
