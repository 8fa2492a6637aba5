"""Offer MiniGrid's tasks as frozen tables, with training and held-out layouts."""
