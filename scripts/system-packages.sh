#!/bin/sh
# Install the Debian packages that are missing. With `test`, also those that the tests drive.
set -eu

command -v dpkg-query >/dev/null || exit 0  # elsewhere, see docs/installing.md

wanted="libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core fonts-liberation libgomp1"
"${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || wanted="$wanted python3-venv"
if [ "${1:-}" = test ]; then
    wanted="$wanted poppler-utils libnss3-tools fonts-noto-cjk postgresql"
    command -v chromium >/dev/null || wanted="$wanted chromium"
fi

missing=""
for package in $wanted; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing" >&2
as_root=""
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
