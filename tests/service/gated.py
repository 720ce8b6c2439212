"""A stand-in for an imported pipeline. The server unpickles it, so it has its own module."""

import time


class Gated:
    """It is slow, waits until a file exists, and fails on one amplitude."""

    def __init__(self, gate):
        self.gate = gate

    def predict(self, rows):
        if not self.gate.exists():
            self.gate.with_suffix(".waiting").touch()
        time.sleep(0.005)
        while not self.gate.exists():
            time.sleep(0.02)
        if rows[0, 0] == 0.13:
            raise ArithmeticError("unlucky")
        return rows[:, 0]
