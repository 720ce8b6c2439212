#!/bin/sh
set -eu
: "${SNOWDEPTH_API_KEYS:?the tls profile is public, so it needs a key; set one in .env}"
: "${SNOWDEPTH_DOMAIN:?set it in .env to the name that points at this machine}"
unset SNOWDEPTH_API_KEYS
exec caddy run "$@"
