"""Results under their documented names: plans, comparisons, sweeps and their tables."""
