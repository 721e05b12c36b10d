"""Characters: from their clips to a pose on any ground."""
