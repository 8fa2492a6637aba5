"""Python imports this in every process that a test starts. It repeats pytest's own filters."""

import warnings

for category in DeprecationWarning, PendingDeprecationWarning, FutureWarning:
    warnings.filterwarnings("error", category=category, module="simudice_")
