"""Batches of pages, read on the nodes of a Dask cluster. Needs the extra `cluster`."""
