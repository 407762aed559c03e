/* The tokens that have a role, such as ending a text, and whether they are put around each text. */
#include "vocabulary.h"

#include <strings.h>

#define NO_ID UINT64_MAX

enum role { BOS, EOS, UNKNOWN, SEPARATOR, PADDING, MASK, ROLE_COUNT };

static const struct {
    const char *key;
    const char *setting, *config_key;
    const char *stand_in; /* BERT starts with its [CLS] and ends with its [SEP] */
} roles[ROLE_COUNT] = {
    [BOS] = {KEY("bos_token_id"), "bos_token", "bos_token_id", "cls_token"},
    [EOS] = {KEY("eos_token_id"), "eos_token", "eos_token_id", "sep_token"},
    [UNKNOWN] = {KEY("unknown_token_id"), "unk_token", "unk_token_id", NULL},
    [SEPARATOR] = {KEY("seperator_token_id"), "sep_token", "sep_token_id", NULL}, /* sic */
    [PADDING] = {KEY("padding_token_id"), "pad_token", "pad_token_id", NULL},
    [MASK] = {KEY("mask_token_id"), "mask_token", "mask_token_id", NULL},
};

/* BERT's tokenizer has these in its code. */
static const char *const wordpiece_defaults[][2] = {
    {"cls_token", "[CLS]"}, {"sep_token", "[SEP]"},   {"unk_token", "[UNK]"},
    {"pad_token", "[PAD]"}, {"mask_token", "[MASK]"},
};

ztfs_bytes special_text(const struct vocabulary *vocabulary, const char *key)
{
    const json_t *value = json_object_get(vocabulary->settings, key);
    ztfs_bytes text = json_bytes(json_is_object(value) ? json_object_get(value, "content") : value);
    for (size_t i = 0; i < COUNT_OF(wordpiece_defaults); i++)
        if (text.size == 0 && vocabulary->kind == TOKENIZER_WORDPIECE &&
            same_text(key, wordpiece_defaults[i][0]))
            text = bytes_of(wordpiece_defaults[i][1]);
    return text;
}

static uint64_t id_of_text(const struct vocabulary *vocabulary, ztfs_bytes text)
{
    const struct token *token = vocabulary_find(vocabulary, text);
    return token ? (uint64_t)(token - vocabulary->tokens) : NO_ID;
}

/* The tokenizer's own word counts for more than that of config.json. */
static uint64_t id_of_role(const struct vocabulary *vocabulary, enum role role)
{
    uint64_t id = id_of_text(vocabulary, special_text(vocabulary, roles[role].setting));
    if (id == NO_ID && roles[role].stand_in)
        id = id_of_text(vocabulary, special_text(vocabulary, roles[role].stand_in));
    const json_t *stated = json_object_get(vocabulary->request->config, roles[role].config_key);
    if (json_is_array(stated))
        stated = json_array_get(stated, 0);
    double number = json_is_number(stated) ? json_number_value(stated) : -1;
    bool exists = number >= 0 && number < (double)vocabulary->request->size;
    return id == NO_ID && exists ? (uint64_t)number : id;
}

/* What is put around a text: whether the files say so at all, and which token. */
struct ends {
    bool stated[2], added[2]; /* by BOS and EOS */
    uint64_t ids[2];
};

static int read_template(struct ends *ends, const struct vocabulary *vocabulary,
                         const json_t *template, ztfs_error *error)
{
    const json_t *parts = json_object_get(template, "single");
    enum role side = BOS;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *token = json_object_get(json_array_get(parts, i), "SpecialToken");
        if (!token) {
            side = EOS;
            continue;
        }
        ztfs_bytes text = json_bytes(json_object_get(token, "id"));
        ends->ids[side] = id_of_text(vocabulary, text);
        if (ends->added[side] || ends->ids[side] == NO_ID)
            return fail(error, ENOTSUP,
                        TOKENIZER_JSON ": llama.cpp cannot put '%.*s' %s each text, since it is %s",
                        BYTES_ARG(text), side == BOS ? "before" : "after",
                        ends->added[side] ? "the second there" : "no token");
        ends->added[side] = true;
    }
    return 0;
}

static int find_ends(struct ends *ends, const struct vocabulary *vocabulary, ztfs_error *error)
{
    static const char *const settings[] = {[BOS] = "add_bos_token", [EOS] = "add_eos_token"};
    const json_t *template = find_stage(vocabulary, "post_processor", "TemplateProcessing");
    bool both = vocabulary->kind == TOKENIZER_WORDPIECE ||
                find_stage(vocabulary, "post_processor", "BertProcessing") ||
                find_stage(vocabulary, "post_processor", "RobertaProcessing");
    /* transformers runs the post-processor of tokenizer.json, whatever the settings say. */
    bool processed = json_is_object(json_object_get(vocabulary->json, "post_processor"));
    for (enum role side = BOS; side <= EOS; side++) {
        const json_t *stated = json_object_get(vocabulary->settings, settings[side]);
        ends->stated[side] =
            vocabulary->json || json_is_boolean(stated) || vocabulary->kind != TOKENIZER_INHERITED;
        if (processed || both)
            ends->added[side] = both && !template;
        else if (json_is_boolean(stated))
            ends->added[side] = json_is_true(stated);
        else
            ends->added[side] = side == BOS && vocabulary->kind == TOKENIZER_SENTENCEPIECE;
    }
    return read_template(ends, vocabulary, template, error);
}

static void put_id(struct buffer *out, const char *key, uint64_t id)
{
    if (id != NO_ID) {
        cbor_put_string(out, key);
        cbor_put_uint(out, id);
    }
}

int put_special_tokens(struct buffer *out, const struct vocabulary *vocabulary, ztfs_error *error)
{
    uint64_t eos = id_of_role(vocabulary, EOS);
    struct ends ends = {.ids = {id_of_role(vocabulary, BOS), eos}};
    if (find_ends(&ends, vocabulary, error))
        return -1;
    for (enum role role = BOS; role < ROLE_COUNT; role++)
        put_id(out, roles[role].key, role <= EOS ? ends.ids[role] : id_of_role(vocabulary, role));
    if (ends.ids[EOS] != eos) /* the template has displaced it, but it still ends a reply */
        put_id(out, KEY("eot_token_id"), eos);
    /* Gemma 4 needs its BOS, though its files leave that to the chat template. */
    if (ends.stated[BOS])
        put_flag(out, KEY("add_bos_token"),
                 ends.added[BOS] || vocabulary->request->dialect == DIALECT_GEMMA4);
    if (ends.stated[EOS])
        put_flag(out, KEY("add_eos_token"), ends.added[EOS]);
    if (find_stage(vocabulary, "post_processor", "TemplateProcessing"))
        put_flag(out, KEY("add_sep_token"), false);
    return 0;
}

/* ---- The model's name ---------------------------------------------------------------------- */

static bool follows_phi3(const struct vocabulary *vocabulary)
{
    static const char *const needed[] = {"<unk>", "<s>", "</s>", "<|endoftext|>"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!vocabulary_find(vocabulary, bytes_of(needed[i])))
            return false;
    return vocabulary->eats_spaces && json_says(vocabulary->request->config, "model_type", "phi3");
}

static bool starts_with_word(ztfs_bytes text, const char *word)
{
    return text.size >= strlen(word) &&
           strncasecmp((const char *)text.data, word, strlen(word)) == 0;
}

/*
 * Where it finds "phi3" or "phi-3" in the name, llama.cpp lets special tokens take the white space
 * after them, and fails without Phi-3's own. A folder's name must neither bring that about nor
 * prevent it.
 */
void put_name(struct buffer *out, const struct vocabulary *vocabulary)
{
    ztfs_bytes given = vocabulary->request->name;
    AUTO_BUFFER struct buffer name = {0};
    bool wanted = follows_phi3(vocabulary), found = false;
    for (size_t at = 0; at < given.size;) {
        ztfs_bytes rest = {given.data + at, given.size - at};
        size_t cue = starts_with_word(rest, "phi-3") ? 5 : starts_with_word(rest, "phi3") ? 4 : 0;
        found |= cue > 0;
        if (cue > 0 && !wanted)
            buffer_printf(&name, "%.3s 3", (const char *)rest.data);
        else
            buffer_put(&name, rest.data, max_u64(cue, 1));
        at += max_u64(cue, 1);
    }
    if (wanted && !found)
        buffer_printf(&name, " (Phi-3)");
    out->failed |= name.failed;
    cbor_put_string(out, "general.name");
    cbor_put_text(out, buffer_bytes(&name));
}
