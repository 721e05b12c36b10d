"""Circular and Kepler orbits, and the two-body problem under them."""
