/*
 * An architecture of llama.cpp, described by how it differs from the model in transformers. Each is
 * one file in lib/architectures/ that ends with DEFINE_ARCHITECTURE, and the same tables translate
 * in both directions. Every table ends with a zeroed row.
 *
 * The functions here return no status. The first failure is kept, and later calls do nothing.
 */
#pragma once

#include "encoding/cbor.h"
#include "numeric/floats.h"
#include "tokenizer/tokenizer.h"

/* The rows of the tables leave out what they do not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define ARRAY_MAX_RANK 4 /* ggml's limit */

enum naming { NAMING_HF, NAMING_GGUF };

struct translation {
    ztfs_model *model; /* is being built from its parent */
    const struct gguf_architecture *architecture;
    enum naming to;
    bool returns; /* a later step translates back */

    /*
     * The text model's configuration as one flat object, with the settings of its rope, and under
     * the usual names. For a GGUF it has only what the tables of keys can tell.
     */
    json_t *settings;
    struct buffer keys; /* the entries of a CBOR map */

    bool failed;
    ztfs_error *error;
};

/* A tensor on its way from one name to the other. */
struct array {
    const char *name; /* that it comes from */
    uint64_t shape[ARRAY_MAX_RANK];
    size_t rank;
    const struct codec *codec; /* NULL unless it holds floats */
    ztfs_storage *storage;     /* an operation may leave the tensor out by making this NULL */
    bool is_values;            /* the storage has f32, which are yet to be rounded to the codec */
};

/* Turns transformers' tensor into llama.cpp's or, if `to` says so, back. */
typedef void operation(struct translation *how, struct array *array);

/*
 * In a name, '#' stands for "layers.7" or "blk.7", and a final '*' for "weight" or "bias". '%' is
 * the number of an expert, and those are stacked. transformers' names lack "model." and the like.
 */
struct tensor_rule {
    const char *hf;
    const char *gguf;  /* NULL if llama.cpp has no use for it */
    operation *change; /* optional */
    const char *other; /* optional: `gguf` gets half of each expert's rows, and this the rest, */
    bool alternate;    /* and they take turns, rather than come one half after the other */
};

enum key_kind { KEY_COUNT, KEY_REAL };

/* The key, which follows the architecture's name and a dot, is written if the setting is there. */
struct key_rule {
    const char *key, *setting;
    enum key_kind kind;
};

struct setting_rule {
    const char *setting;
    const char *values; /* words between spaces, as in "silu swish", "1e-6" or "true" */
};

/* Where a table is optional, it comes before a common one, and the first row that fits counts. */
struct gguf_architecture {
    const char *name;        /* general.architecture */
    const char *model_types; /* between spaces. A GGUF is taken to be of the first */
    bool has_experts;        /* tells apart two of one name */

    const char *prefix, *layers; /* optional: instead of "model." and "layers." */
    const struct tensor_rule *tensors[3];
    const struct key_rule *keys;
    const struct setting_rule *defaults; /* what transformers assumes where a setting is absent */
    const struct setting_rule *fixed;    /* what llama.cpp assumes; "*" allows any value */
    enum tokenizer_dialect dialect;

    /* Optional: the keys and tensors that follow from the settings in other ways. */
    void (*derive)(struct translation *how);

    struct gguf_architecture *next; /* private */
};

void architecture_register(struct gguf_architecture *architecture);

#define DEFINE_ARCHITECTURE(id, ...)                                                               \
    __attribute__((constructor(101))) static void define_##id(void)                                \
    {                                                                                              \
        static struct gguf_architecture architecture = {__VA_ARGS__};                              \
        architecture_register(&architecture);                                                      \
    }

/* What most language models have, and what those with experts add (tables.c). */
extern const struct tensor_rule decoder_tensors[], expert_tensors[];

void translation_refuse(struct translation *how, const char *format, ...) ZTFS_PRINTF(2, 3);

/* ---- Settings (settings.c) ----------------------------------------------------------------- */

/* NULL if it is absent or null. */
const json_t *setting(const struct translation *how, const char *name);
bool setting_is(const struct translation *how, const char *name, const char *text);

/* These refuse an absent setting. A count has 32 bits, and a size is a count that is not 0. */
uint64_t setting_count(struct translation *how, const char *name);
uint64_t setting_size(struct translation *how, const char *name);
double setting_real(struct translation *how, const char *name);

uint64_t setting_layers(struct translation *how);
uint64_t setting_head_size(struct translation *how);
uint64_t setting_rotated_size(struct translation *how); /* how much of a head the rope turns */

/* Whether layer_types gives the layer full attention. Refuses a list that is absent or too short.
 */
bool layer_is_full(struct translation *how, uint64_t layer);

/* The P for which just every P-th layer is full, `usual` if that fits, or 0 if there is none. */
uint64_t full_layer_period(struct translation *how, uint64_t usual);

/* ---- Keys (keys.c). A later one replaces an earlier one. ----------------------------------- */

/* Puts the key. The caller then puts its value into the buffer that this returns. */
struct buffer *key_start(struct translation *how, const char *key);
void key_count(struct translation *how, const char *key, uint64_t value);
void key_real(struct translation *how, const char *key, double value);

/* For a sliding window in all layers but every `usual`-th, or at another regular distance. */
void key_sliding_window(struct translation *how, uint64_t usual);

/* For a sliding window that llama.cpp does not apply. */
void note_lost_window(struct translation *how);

/* For an architecture in which llama.cpp takes the heads to add up to the hidden size. */
void require_usual_heads(struct translation *how);

/* mrope_section, for a rope that has several kinds of position. */
void key_rope_sections(struct translation *how);

/* Adds a vector of f32 (tensors.c). */
typedef double element_maker(struct translation *how, uint64_t index);
void add_vector(struct translation *how, const char *name, uint64_t length, element_maker *make);

/* ---- Operations (operations.c) ------------------------------------------------------------- */

operation add_one;     /* for norms that multiply by 1 + w */
operation negated_exp; /* x becomes -exp(x) */
operation transpose;   /* the last two axes */

/* One axis, from `start` on, as groups of `major` x `minor` equal runs. */
struct regrouping {
    size_t axis;
    uint64_t start; /* only on the first axis */
    uint64_t groups, major, minor;
};

/* Puts each group in the order `minor` x `major`, or back. */
void regroup(struct translation *how, struct array *array, struct regrouping order);

/* From transformers' "_blocks", with the "_scales" beside it, to ggml's blocks (mxfp4.c). */
operation repack_mxfp4;
