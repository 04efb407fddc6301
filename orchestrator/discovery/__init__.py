"""Finding where on a source the rows live, and writing the recipe for them."""
