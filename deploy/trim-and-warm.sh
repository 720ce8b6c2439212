#!/bin/sh
# Build step of the serving image: drop what never runs there, then do what a first start would do.
set -eu
cd /opt/snowdepth/lib/python3*/site-packages

# Installers, test suites, sources of compiled modules, and Arrow's RPC and cloud storage.
rm -rf pip pip-* setuptools setuptools-* pkg_resources _distutils_hack distutils-precedence.pth \
  /opt/snowdepth/bin/pip*
find . -type d -name tests -prune -exec rm -r {} +
find . -type f -regextype posix-extended -regex '.*\.(a|c|cc|cpp|h|pxd|pxi|pyi|pyx|tp)' -delete
rm -rf pyarrow/*flight* pyarrow/libarrow_s3* pyarrow/libarrow_gcs* pyarrow/libarrow_azure* \
  pyarrow/_s3fs.* pyarrow/_gcsfs.* pyarrow/_azurefs.* matplotlib/mpl-data/sample_data
# MATLAB and AVIF files, which snowdepth never reads, and a name that only a linker needs.
rm -rf scipy/io PIL/_avif.* pillow.libs/libavif* pyarrow/libarrow_python.so
# Debugging symbols. The libraries under *.libs are left alone, as strip can break them.
find llvmlite pyarrow uvloop fontTools rasterio pandas sklearn kiwisolver matplotlib PIL h5py \
  contourpy httptools numba obstore python_calamine \
  -type f -name '*.so*' -exec strip {} +
# The image has the shipped models at /models.
mv snowdepth/shipped/* /models/
rm -r snowdepth/shipped
ln -s /models snowdepth/shipped

cd /tmp
python -B -c "import h5netcdf, matplotlib.figure, obstore, rasterio.features, rasterio.warp, sklearn.ensemble"

# Bytecode is written only for what the service and its maps import.
snowdepth --help >/dev/null
python -c "import snowdepth_service.server.worker, snowdepth_service.maps.checks, snowdepth.scenes.mapping"
python -m snowdepth_service.precompile
