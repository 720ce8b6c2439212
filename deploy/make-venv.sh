#!/bin/sh
# make-venv.sh FOLDER [PYTHON]: leave a working environment in FOLDER, rebuilding one that is broken
# or is of another version than PYTHON.
set -eu
venv=$1 wanted=${2:-}

# Prints a Python's version if Numba, TensorFlow and every pin have wheels for it.
supported() {
  "$1" -c 'import sys, sysconfig
assert (3, 11) <= sys.version_info[:2] <= (3, 14) and not sysconfig.get_config_var("Py_GIL_DISABLED")
print("%d.%d" % sys.version_info[:2])' 2>/dev/null
}

works() {
  version=$(supported "$venv/bin/python") &&
    { [ -z "$wanted" ] || [ "$version" = "$(supported "$wanted")" ]; } &&
    "$venv/bin/python" -c 'import pip' 2>/dev/null &&
    { [ ! -e "$venv/.serving" ] || "$venv/bin/snowdepth" --version >/dev/null 2>&1; }
}

if works; then exit; fi

[ -n "$wanted" ] && set -- "$wanted" || set -- python3.11 python3.12 python3.13 python3.14 python3
for python; do
  if version=$(supported "$python"); then
    # Only an environment is ever emptied, whatever FOLDER names.
    if [ -e "$venv/pyvenv.cfg" ]; then
      echo "Rebuilding $venv with Python $version ..."
      exec "$python" -m venv --clear "$venv"
    fi
    exec "$python" -m venv "$venv"
  fi
done
echo "snowdepth and TensorFlow need Python 3.11 to 3.14, and found none among: $*." >&2
echo "Install one, and name it: make serve PYTHON=/path/to/python3.13" >&2
exit 1
