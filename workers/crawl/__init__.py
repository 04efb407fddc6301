"""Going from a recipe's start to its rows: listing pages, paging through lists, and reading each page."""
