"""Settings under which GDAL reads a raster from an address, a window at a time."""

import os
from contextlib import AbstractContextManager, nullcontext

import rasterio

from snowdepth.addresses import is_address

_OPTIONS = {
    "GDAL_HTTP_MAX_RETRY": "4",
    "GDAL_HTTP_RETRY_DELAY": "0.5",
    "GDAL_HTTP_CONNECTTIMEOUT": "10",
    # GDAL would wait for ever on a transfer that stands still.
    "GDAL_HTTP_LOW_SPEED_TIME": "30",
    "GDAL_HTTP_LOW_SPEED_LIMIT": "1",
}


def remote_access(file: str) -> AbstractContextManager[object]:
    """Needed around every use of a dataset, as GDAL opens its masks and sources only on demand."""
    if not (is_address(file) or "/vsi" in file):
        return nullcontext()
    options = dict(_OPTIONS)
    # GDAL takes the usual keys from the environment, but has its own names for the endpoint.
    names = "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"
    if endpoint := next(filter(None, map(os.environ.get, names)), None):
        scheme, _, host = endpoint.rpartition("://")
        options["AWS_S3_ENDPOINT"] = host.rstrip("/")
        options["AWS_HTTPS"] = "NO" if scheme == "http" else "YES"
        options["AWS_VIRTUAL_HOSTING"] = "FALSE"
    environment: AbstractContextManager[object] = rasterio.Env(
        **{name: value for name, value in options.items() if name not in os.environ}
    )
    return environment
