"""What is wrong, doubtful or out of date."""
