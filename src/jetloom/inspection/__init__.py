"""What is in a file, and a study that runs on it."""
