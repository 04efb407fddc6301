"""Rows behind a page's controls: posted pagers, drop-down lists and search forms, all over plain HTTP."""
