"""Setting things up, and what follows at once from an edit."""
