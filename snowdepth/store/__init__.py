"""The model folder: reading its versions, and publishing new ones."""
