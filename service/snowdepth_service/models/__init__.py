"""The versions being served."""
