# Two targets: `serve` (the default, with no TensorFlow) and `train`.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS base
# rasterio's wheel links to the system's libexpat.
RUN apt-get update \
 && apt-get install -y --no-install-recommends libexpat1 \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
 && useradd --uid 10001 --user-group --create-home snowdepth \
 && install -d -o snowdepth -g snowdepth /models /var/cache/snowdepth
# Each container copies the image's kernels to /tmp, where no volume keeps an older release's.
ENV PATH=/opt/snowdepth/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SNOWDEPTH_MODELS_DIR=/models \
    NUMBA_CACHE_DIR=/tmp/numba \
    XDG_CACHE_HOME=/var/cache/snowdepth \
    MPLCONFIGDIR=/var/cache/snowdepth/matplotlib \
    KERAS_HOME=/var/cache/snowdepth/keras
WORKDIR /home/snowdepth

FROM base AS source
WORKDIR /source
COPY pyproject.toml constraints.txt README.md hatch_build.py ./
COPY snowdepth snowdepth
COPY training training
COPY service service
COPY models models
# The pins hold for the build too, so that the kernels are compiled by the Numba that runs them.
ENV PIP_CONSTRAINT=/source/constraints.txt PIP_BUILD_CONSTRAINT=/source/constraints.txt

FROM source AS serve-build
RUN apt-get update && apt-get install -y --no-install-recommends binutils
COPY deploy/trim-and-warm.sh /
RUN python -m venv /opt/snowdepth \
 && pip install --no-cache-dir --no-compile . \
 && sh /trim-and-warm.sh

FROM source AS train-build
RUN python -m venv /opt/snowdepth \
 && pip install --no-cache-dir ".[train]"

FROM base AS train
COPY --from=train-build /opt/snowdepth /opt/snowdepth
COPY --chown=10001:10001 models /models
USER 10001:10001
CMD ["snowdepth", "train", "radar"]

FROM base AS serve
COPY --from=serve-build /opt/snowdepth /opt/snowdepth
# Docker fills a new, empty volume at /models from here.
COPY --chown=10001:10001 models /models
USER 10001:10001
ENV SNOWDEPTH_HOST=0.0.0.0 PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(p if (p := os.getenv('SNOWDEPTH_PORT', '')).isdecimal() else os.environ['PORT'])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["snowdepth", "serve"]
