"""What the user asks for."""

from workboard.job.spec import Job
from workboard.values.column import Column, ColumnType

__all__ = ["Column", "ColumnType", "Job"]
