#!/bin/sh
# Prometheus reads a key only from a file, so write the first one there.
set -eu
: "${SNOWDEPTH_API_KEYS:?Prometheus needs a key to read /metrics; set one in .env}"
key_file=$1
shift
(umask 077 && printf %s "${SNOWDEPTH_API_KEYS%%,*}" >"$key_file")
unset SNOWDEPTH_API_KEYS
exec prometheus "$@"
