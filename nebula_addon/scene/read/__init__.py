"""Readers: each turns one kind of setting into what `core` needs."""
