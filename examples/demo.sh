#!/bin/bash
# A short tour, which writes demo.safetensors in the current folder. `make demo` runs it.
set -eu

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

# A safetensors file is the length of its header, the header, and the tensors' bytes.
write_model() {
    printf '\xf8\0\0\0\0\0\0\0%-248s' '{
        "embed.weight": {"dtype": "BF16", "shape": [256, 64], "data_offsets": [0, 32768]},
        "norm.weight": {"dtype": "F32", "shape": [4], "data_offsets": [32768, 32784]}}'
    head -c 32768 /dev/zero
    printf '\0\0\x80\x3e\0\0\0\x3f\0\0\x40\x3f\0\0\x80\x3f'
}

write_model > demo.safetensors
trap 'fusermount3 -uqz mnt || true' EXIT
show 'ztfs ls demo.safetensors'
show 'ztfs demo.safetensors mnt'
show 'ls -lA mnt'
show 'ztfs meta mnt/norm.weight.meta'
show 'od -An -tf4 mnt/norm.weight'
show 'ztfs umount mnt'
