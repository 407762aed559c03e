/*
 * What the tensors of each architecture of transformers are for. tests/interop/families.py writes
 * the table from transformers itself.
 *
 * transformers renames many tensors as it loads them. A "stored" name is the one in a file, and a
 * "loaded" name is the one in memory. The table has loaded names, in which '*' stands for a number.
 * Every list in it ends with a zeroed element, and a list or a name that does not apply is NULL.
 */
#pragma once

#include "util.h"

#include <jansson.h>

/* A key that holds a list with one entry for each layer. */
struct layer_key {
    const char *name;
    /* With a default configuration that lacks the key: the entries that repeat, as a JSON array,
     * and how many they are. NULL and 0 if they do not repeat. */
    const char *pattern;
    size_t period;
};

/* A section is a path in config.json, such as "thinker_config.text_config", or "" for the top. */
struct layer_list {
    const char *prefix;               /* "model.layers.", which the layer's number follows */
    const char *section, *count;      /* where the key that counts them is, and that key */
    const struct layer_key *by_layer; /* in that section */
};

/*
 * `copy` is the same tensor as `source`, as long as tie_word_embeddings in `section` is true. Where
 * their names have a '*', some layers share it, and which ones depends on the configuration.
 */
struct tie {
    const char *copy, *source, *section;
    const char *stored; /* the name under which transformers saves `copy`, if that is another */
    bool by_default;
    bool always; /* the key has other effects too, so only different values may part the two */
};

/* One parameter that holds a matrix for each expert. Those of one module are in their own order. */
struct experts {
    const char *name;
    bool transposed; /* it is [experts, inputs, outputs] */
};

/* What the loader does with a stored tensor, besides renaming it. */
enum conversion {
    CONVERT_NONE,
    CONVERT_STACK,      /* it is one expert's, and the experts are stacked; parts are joined too */
    CONVERT_JOIN,       /* its rows follow those of the parts before it */
    CONVERT_CHUNK,      /* its rows are cut into equal parts */
    CONVERT_SPLIT,      /* likewise, but each part has a size of its own */
    CONVERT_TRANSPOSE,  /* its last two axes are swapped */
    CONVERT_FIT,        /* likewise, but only if its shape is not right as it is */
    CONVERT_INTERLEAVE, /* its even rows come first, and then its odd ones */
    CONVERT_OTHER,
};

struct name_rule {
    const char *const *from; /* regular expressions, one for each part that is joined */
    const char *const *to;   /* one for each part that is cut; "\1" is the group. NULL if unknown */
    enum conversion conversion;
    bool paired; /* each `from` has its own `to`, and they apply only if some name has the first */
};

/* The rules apply to what follows `scope`, or to whole names if that is NULL. */
struct scoped_rules {
    const struct name_rule *rules;
    const char *scope;
};

struct family {
    const char *base_prefix; /* "model": a checkpoint may have this level or lack it */
    const char *embedding, *head;
    const char *classifier; /* the weight with one row for each label */
    const struct tie *ties;
    const struct layer_list *layers; /* the text model's, or the decoder's, comes first */
    const struct experts *experts;
    const char *const *transposed; /* weights that are [inputs, outputs], as in GPT-2 */
    const struct scoped_rules *names;
    /* For a multimodal model: "model.language_model." and "text_config". The head is apart. */
    const char *text_prefix, *text_section;
};

/* One class of transformers. Many share a family. */
struct architecture {
    const char *model_type, *name;
    const char *task; /* as PEFT calls it, such as "CAUSAL_LM" or "SEQ_CLS"; or NULL */
    const struct family *family;
};

/* ---- Looking up (family.c). All results are static, and NULL if there is none. -------------- */

/* The class that `config` names, or else the main one of its model_type. `config` may be NULL. */
const struct architecture *architecture_of(const json_t *config);
const struct architecture *architecture_named(const char *name);
const struct architecture *architecture_for_task(const char *model_type, const char *task);
const struct architecture *architecture_at(size_t index);
const struct family *family_of(const json_t *config);

const json_t *config_section(const json_t *config, const char *section);

/* Whether a loaded name is the table's `name`, with or without the base prefix. NULL is not. */
bool family_name_is(const struct family *family, const char *loaded, const char *name);

/* The same for a prefix: what follows it in the loaded name, or NULL. */
const char *family_name_after(const struct family *family, const char *loaded, const char *prefix);

bool family_is_transposed(const struct family *family, const char *loaded);
bool family_is_tied(const struct family *family, const struct tie *tie, const json_t *config);

/* ---- From stored names to loaded ones (renaming.c) ----------------------------------------- */

/* It serves one thread. With a NULL family, names stay as they are. */
struct renamer;

int renamer_open(struct renamer **out, const struct family *family, ztfs_error *error);
void renamer_close(struct renamer *const *renamer);

#define AUTO_RENAMER __attribute__((cleanup(renamer_close)))

#define LOADED_PARTS_MAX 4

struct loaded_name {
    /* They last while the renamer and the stored name do. A tensor that is cut has several. */
    const char *names[LOADED_PARTS_MAX];
    enum conversion conversion;
    size_t part, parts; /* it is joined as this one of `parts`, or is cut into `parts` */
    uint64_t expert;    /* for CONVERT_STACK */

    /* The list of layers that it is in, or NULL; its layer; and that number in the stored name. */
    const struct layer_list *list;
    uint64_t layer;
    ztfs_bytes digits;
};

/* Give it a model's names in their sorted order. It fails where a layer's number would change. */
int renamer_load(struct renamer *renamer, const char *stored, struct loaded_name *out,
                 ztfs_error *error);
