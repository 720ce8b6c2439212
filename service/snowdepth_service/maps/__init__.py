"""POST /map behind its route: the upload, its checks, and the process that maps it."""
