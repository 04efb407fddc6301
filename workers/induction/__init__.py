"""From pages to a recipe, with no I/O: code proposes candidates, and a trained scorer chooses."""
