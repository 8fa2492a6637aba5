"""This layer makes pages, plots and tables from results."""
