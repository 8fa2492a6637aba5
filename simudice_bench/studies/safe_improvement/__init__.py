"""The experiments of Laroche et al. (2019) and Scholl et al. (2022) on safe policy improvement."""
