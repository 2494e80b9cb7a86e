"""Workbooks whose formulas work on without zcap: a plan, and in `models` the exported models."""

from zcap._reports.workbook.plan import write_plan

__all__ = ["write_plan"]
