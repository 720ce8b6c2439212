"""What all routes share: middleware, keys, bodies and errors."""
