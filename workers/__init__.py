"""Does one subtask."""
