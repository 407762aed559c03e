# Completion of ztfs for bash.
# shellcheck shell=bash

_ztfs_flags() {
    case $1 in
    mount) echo --foreground ;;
    umount) echo --lazy ;;
    ls) echo --json --stats --nonfinite ;;
    set) echo --json --config ;;
    log) echo --json ;;
    undo) echo --to ;;
    cat) echo --npy ;;
    verify) echo --manifest --deep --canonical ;;
    convert | remove) echo --zstd --digest --align --shard-size --skip-unsupported ;;
    cache) echo --clear ;;
    id) echo --stated ;;
    diff) echo --json --atol --rtol --prefix-a --prefix-b ;;
    status | meta | delta | compact | repair) ;;
    *) echo --foreground --version ;;
    esac
}

# Bash replaces only what follows the last "=" or ":", so that is all that may be offered.
_ztfs_offer() {
    local word=$1 before=${1%"${1##*[=:]}"} candidate
    shift
    for candidate; do
        [[ $candidate != "$word"* ]] || COMPREPLY+=("$(printf %q "${candidate#"$before"}")")
    done
}

_ztfs_option() {
    local earlier=${1%"${1##*,}"}
    local options=(ro edit all create direct_io strict constants noconfig nooverlay allow_other auto_unmount
        'only=' 'drop=' 'rename=' 'add=' 'slice=' 'layers=' 'names='{hf,gguf} 'pre=' 'lora=' 'mix='
        'prefix=' 'cache=' 'overlay=' 'at=' 'formats=' 'prefetch=' 'idle=' 'uid=' 'gid=' 'umask='
        'cachedir=' 'cachesize=' 'timeout='
        'view='{source,safetensors,gguf,npy} 'dequant='{f32,f16,bf16} 'verify='{read,open,off}
        'cast='{f32,f16,bf16,q8_0,q4_0,q4_1,q5_0,q5_1,q3_k,q4_k,q5_k,q6_k,iq4_nl,iq4_xs}
        'quant='{q8_0,q6_k,q5_k_m,q5_k_s,q4_k_m,q4_k_s,q4_0,q3_k_m,iq4_xs,iq4_nl,same} 'imatrix='
        'evict='{map,all,none}
        'readahead=' links passthrough)
    _ztfs_offer "$1" "${options[@]/#/$earlier}"
    COMPREPLY=("${COMPREPLY[@]//\\/}")
    compopt -o nospace 2>/dev/null
}

_ztfs() {
    local words word choices source=
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} != ' ' ]] || words+=('')
    local command=${words[1]} current=${words[-1]} previous=${words[-2]}
    for word in "${words[@]:2:${#words[@]} > 2 ? ${#words[@]} - 3 : 0}"; do
        [[ -n $source || ! -e $word ]] || source=$word
    done

    COMPREPLY=()
    if [[ $previous == -[oab] ]]; then
        _ztfs_option "$current"
    elif [[ $previous == --digest ]]; then
        _ztfs_offer "$current" xxh3 sha256
    elif [[ $current == -* ]]; then
        read -ra choices <<<"--help --quiet $(_ztfs_flags "$command")"
        _ztfs_offer "$current" "${choices[@]}"
    elif [[ -n $source && ($command == cat || $command == meta) ]]; then
        mapfile -t choices < <("$1" ls --json "$source" 2>/dev/null |
            sed -n 's/^ *{\{0,1\}"name": "\([^"\\]*\)".*/\1/p')
        _ztfs_offer "$current" "${choices[@]}"
    else
        mapfile -t COMPREPLY < <(compgen -f -- "$current")
        compopt -o filenames 2>/dev/null
        ((${#words[@]} > 2)) || _ztfs_offer "$current" \
            mount umount status ls meta cat verify convert remove set diff \
            delta id log undo compact repair cache
    fi
}

complete -F _ztfs ztfs
