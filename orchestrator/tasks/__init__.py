"""The kinds of task, and a runner for each. Runners have workers do the reading, and write to the board."""
