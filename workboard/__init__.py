"""What is known in this run."""
