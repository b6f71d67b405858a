#!/usr/bin/env bash
# Check that every pin has a wheel on each platform and Python that the README states.
# Usage: check_wheels.sh UV
set -euo pipefail
uv=$1
export MACOSX_DEPLOYMENT_TARGET=14.0
pythons=(3.11 3.12 3.13)
platforms=(x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin)
# These are published only as source, but install without a compiler.
pure_python=(--no-binary connection-pool --no-binary pyvips)

status=0
for platform in "${platforms[@]}"; do
    for python in "${pythons[@]}"; do
        if ! "$uv" pip compile --quiet --no-deps "$(dirname "$0")"/*.txt \
            --python-platform "$platform" --python-version "$python" \
            --only-binary :all: "${pure_python[@]}" > /dev/null; then
            echo "A pin has no wheel for Python $python on $platform." >&2
            status=1
        fi
    done
done
exit $status
