"""Running tasks whose right answer is known, and scoring their tables."""
