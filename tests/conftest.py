from hypothesis import HealthCheck, settings

# Seeded, so that a run on one machine means the same as on another.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile("seeded")
