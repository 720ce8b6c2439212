"""One loaded model: from features to a depth, an interval and a status."""
