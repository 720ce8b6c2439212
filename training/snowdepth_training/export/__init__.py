"""A fitted pipeline in forms that run without scikit-learn."""
