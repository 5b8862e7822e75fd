"""A long run of mixed requests against a real server, with every answer checked."""
