"""Loading agents and running them over the trial grid."""
