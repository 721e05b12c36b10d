"""Flight between worlds, as a list of legs."""
