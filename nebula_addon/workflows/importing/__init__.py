"""Bring in characters, clips and planets from the files that people have."""
