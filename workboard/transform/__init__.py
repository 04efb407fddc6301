"""What is done to the merged table: the user's rows, corrections, conditions and computed columns."""
