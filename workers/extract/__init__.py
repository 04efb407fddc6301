"""From a page to records, with no I/O."""
