"""NLA strips on a walker. Those that use its legs halt it, and are played as a performance."""
