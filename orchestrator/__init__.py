"""Decides what is to be done."""
