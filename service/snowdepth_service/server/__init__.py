"""`snowdepth serve` around the app: the socket, the workers and their connections."""
