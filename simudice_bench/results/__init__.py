"""Trial files, read by their stored columns, and statistics. Nothing here knows a track."""
