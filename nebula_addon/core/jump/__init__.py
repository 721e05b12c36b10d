"""Jumps, throws and falls."""
