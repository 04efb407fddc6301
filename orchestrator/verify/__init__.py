"""Checks on a table: doubts before it is written, and `rowcall verify` afterwards."""
