"""What a run did, how two runs differ, and the checks between a run's stages."""
