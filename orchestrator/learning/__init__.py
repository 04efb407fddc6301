"""Run, verify, reflect: scoring tables against gold, and learning from the misses."""
