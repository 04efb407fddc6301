"""Reading for Lookup and Gather: which text is about a row, what a model is asked, and what is learned."""
