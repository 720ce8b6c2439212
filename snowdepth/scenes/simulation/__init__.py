"""Simulated scenes to try the commands on. Nothing in them was measured.

Every field is a function of position, so any size takes little memory.
"""
