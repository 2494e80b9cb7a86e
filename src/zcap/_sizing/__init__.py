"""From a site to its order. `evaluate.py` judges hardware, and `order.py` chooses it."""
