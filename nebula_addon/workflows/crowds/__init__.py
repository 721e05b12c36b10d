"""Crowds, fleets and rings."""
