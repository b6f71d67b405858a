#!/usr/bin/env bash
# On Linux with no GPU, install PyTorch's CPU build. The default one brings gigabytes of CUDA.
# Where it is out of reach, this installs nothing, and the default build follows.
# Usage: cpu_torch.sh BIN auto|cpu|gpu
set -euo pipefail
bin=$1 wanted=$2
pin=$(grep '^torch==' "$(dirname "$0")/deep.txt")
installed=$("$bin/pip" show torch 2> /dev/null | grep '^Version:' || true)

case $wanted in
    gpu)
        # pip would take a CPU build that is installed for the pinned one.
        if [[ $installed == *+cpu ]]; then "$bin/pip" uninstall --quiet --yes torch; fi
        exit
        ;;
    cpu) ;;
    auto)
        # A GPU build that is there already may be meant for a cluster's other nodes.
        if command -v nvidia-smi > /dev/null || [[ $installed && $installed != *+cpu ]]; then
            exit
        fi
        ;;
    *) echo "TORCH is '$wanted'. Use auto, cpu or gpu." >&2 && exit 1 ;;
esac
[[ $(uname) == Linux ]] || exit 0

# A mirror that pip is set up for may have it. Otherwise uv knows where PyTorch's makers keep it.
"$bin/pip" install --quiet --no-deps "$pin+cpu" 2> /dev/null ||
    "$bin/uv" pip install --quiet --no-deps --python "$bin/python" --torch-backend cpu "$pin+cpu" ||
    echo "PyTorch's CPU build is out of reach. The default one works too, but is far larger." >&2
