"""The only code that calls Keras to fit."""
