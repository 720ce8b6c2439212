"""Compiles the kernels into the wheel, so that the first answer after an install waits for none."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Precompile(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._cache = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        search = [self.root, str(Path(self.root, "service")), os.environ.get("PYTHONPATH", "")]
        settings = {"PYTHONPATH": os.pathsep.join(search), "NUMBA_CACHE_DIR": self._cache.name}
        command = [sys.executable, "-B", "-m", "snowdepth_service.precompile"]
        if subprocess.run(command, env=os.environ | settings).returncode:
            self.app.display_warning("The kernels will be compiled at their first use instead.")
        for file in Path(self._cache.name).glob("*/*.nb[ci]"):
            build_data["force_include"][str(file)] = f"snowdepth/kernels/precompiled/{file.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._cache.cleanup()
