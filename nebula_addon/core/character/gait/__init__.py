"""What a character's clips say of its legs and its stride. It is found once, for all copies."""
