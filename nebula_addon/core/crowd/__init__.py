"""Where the members of a crowd, a fleet or a ring start, and where they go."""
