"""How time and memory grow with the work. Each part has a module, whose `check` prints its figures."""
