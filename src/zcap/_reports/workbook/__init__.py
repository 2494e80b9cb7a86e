"""Workbooks whose formulas work on without zcap: a plan, and in `models` the exported models."""
