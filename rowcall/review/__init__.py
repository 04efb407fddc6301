"""The report: one HTML file with the table, the evidence for each cell, and how the run went."""
