"""The HTTP service: a thin FastAPI adapter over the snowdepth library."""
