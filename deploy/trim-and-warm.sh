#!/bin/sh
# Build step of the serving image: drop what never runs there, then do what a first start would do.
set -eu
cd /opt/snowdepth/lib/python3*/site-packages

# Test suites, C headers, installers, Arrow's RPC and cloud storage, and debugging symbols.
find numba numpy pandas pyarrow scipy sklearn matplotlib h5py -type d -name tests -prune -exec rm -r {} +
rm -rf pyarrow/include pyarrow/src pyarrow/*flight* \
  pyarrow/libarrow_s3* pyarrow/libarrow_gcs* pyarrow/libarrow_azure* \
  pyarrow/_s3fs.* pyarrow/_gcsfs.* pyarrow/_azurefs.* \
  pip pip-* setuptools setuptools-* \
  pkg_resources _distutils_hack distutils-precedence.pth /opt/snowdepth/bin/pip*
find llvmlite pyarrow uvloop fontTools rasterio pandas sklearn -type f -name '*.so*' -exec strip {} +

# Bytecode is written only for modules that are imported, and the kernels are compiled for the
# builder's processor. Any other processor compiles its own at the first start.
cd /tmp
export SNOWDEPTH_MODELS_DIR=/source/models
python - <<'PYTHON'
import snowdepth_service.app
import snowdepth_service.tally
from snowdepth.folder import find_folder
from snowdepth.tables.warm_up import warm_up

warm_up()
snowdepth_service.tally.warm_up()
folder = find_folder()
for name in folder.names():
    folder.load(name).warm_up()
PYTHON
snowdepth --help >/dev/null
python -c "import h5py, matplotlib.figure, rasterio.features, rasterio.warp, sklearn.ensemble, uvicorn, uvloop, httptools"
