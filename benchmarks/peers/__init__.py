"""What snowdepth is timed against. These run in an environment of their own."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
