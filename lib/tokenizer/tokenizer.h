/* The tokenizer files of transformers, as the tokenizer.* keys of a GGUF. */
#pragma once

#include "model/side_files.h"

/* The largest real vocabularies have 262,144 tokens, in a tokenizer.json of 33 MiB. */
#define TOKENS_MAX (2 * MIB)
#define TOKENIZER_FILE_MAX (256 * MIB)

enum tokenizer_dialect {
    DIALECT_USUAL,
    DIALECT_GEMMA,  /* no space is put before the text, whatever the files say */
    DIALECT_GEMMA4, /* likewise, and llama.cpp has a model of its own that follows the merges */
};

struct tokenizer_request {
    ztfs_model *model;    /* is being built; the files are those of its parent */
    uint64_t size;        /* the embedding's rows. llama.cpp wants exactly as many tokens */
    const json_t *config; /* has model_type, and perhaps ids such as eos_token_id */
    const char *pre;      /* the name of the pre-tokenizer, or NULL to tell it from its pattern */
    ztfs_bytes name;      /* optional: becomes general.name, from which llama.cpp takes rules too */
    enum tokenizer_dialect dialect;
    bool optional; /* having no tokenizer at all is worth only a note */

    /* Optional: an earlier layer whose keys hold a tokenizer. Only files put since then count. */
    const ztfs_model *base;
};

/* Puts keys and values, as the entries of a CBOR map. With a `base`, they amend its keys. */
int tokenizer_put_keys(struct buffer *out, const struct tokenizer_request *request,
                       ztfs_error *error);
