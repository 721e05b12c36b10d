"""What a bake has changed on an object, and the user's own animation under it."""
