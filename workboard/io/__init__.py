"""Reading the files that users write: jobs, tables and workbooks."""
