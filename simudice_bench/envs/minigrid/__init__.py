"""MiniGrid tasks as frozen tables, with training and held-out layouts."""
