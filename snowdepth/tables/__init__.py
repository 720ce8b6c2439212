"""Tables as bytes and as named columns."""
