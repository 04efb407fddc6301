"""What a run did, how two runs differ, and what damage would do to a run."""
