"""Read a character: its gait, its acts or performance, and where its feet are."""
