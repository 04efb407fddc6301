"""Learning from a run's misses: changes to skills and profiles, kept only if they help."""
