"""Turn an actor's up against gravity."""
