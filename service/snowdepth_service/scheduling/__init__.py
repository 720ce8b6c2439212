"""Where and when a request's work runs."""
