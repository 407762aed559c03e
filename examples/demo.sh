#!/bin/bash
# A short tour, in a folder that holds model.gguf. `make demo` runs it.
set -eu

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

trap 'fusermount3 -uqz mnt || true' EXIT
show 'ztfs ls model.gguf'
show 'ztfs model.gguf mnt'
show 'ls -lA mnt'
show 'ztfs meta mnt/output_norm.weight.meta'
show 'od -An -tf4 -N16 mnt/output_norm.weight'
show 'ztfs umount mnt'
