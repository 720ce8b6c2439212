"""Change in snow water equivalent from phase and stations: physics, with no trained model."""
