/*
 * What happens to a text before its pieces are looked up. tokenizer.json lists any stages, but
 * llama.cpp has a few fixed ones, so each list is recognised or refused.
 */
#include "vocabulary.h"

#define STAGES_MAX 16

#define CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define SYMBOLS "| ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define LLAMA3 CONTRACTION "|" LEAD "\\p{L}+|\\p{N}{1,3}" SYMBOLS "[\\r\\n]*" SPACES

/* llama.cpp's names. The first that fits counts. */
static const struct {
    const char *name;
    const char *stages; /* as describe_stage() puts them */
    bool whole_words;   /* it fits only if a word of the vocabulary needs no merges */
} pre_tokenizers[] = {
    {"gpt-2", "ByteLevel", false},
    {"smollm", "Digits, ByteLevel", false},
    {"llama-bpe", LLAMA3, true},
    {"dbrx", LLAMA3, false},
    {"qwen2", CONTRACTION "|" LEAD "\\p{L}+|\\p{N}" SYMBOLS "[\\r\\n]*" SPACES, false},
    {"qwen35",
     CONTRACTION "|" LEAD "[\\p{L}\\p{M}]+|\\p{N}| ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*" SPACES,
     false},
    {"gpt-4o",
     LEAD UPPER "*" LOWER "+" CONTRACTION "?|" LEAD UPPER "+" LOWER "*" CONTRACTION
                "?|\\p{N}{1,3}" SYMBOLS "[\\r\\n/]*" SPACES,
     false},
    {"tekken",
     LEAD UPPER "*" LOWER "+|" LEAD UPPER "+" LOWER "*|\\p{N}" SYMBOLS "[\\r\\n/]*" SPACES, false},
};

struct stages {
    const json_t *each[STAGES_MAX];
    size_t count; /* may be more than were kept */
};

static void flatten(struct stages *out, const json_t *stage)
{
    static const char *const lists[] = {"normalizers", "pretokenizers", "processors"};
    if (json_says(stage, "type", "Sequence")) {
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            for (size_t j = 0; j < json_array_size(json_object_get(stage, lists[i])); j++)
                flatten(out, json_array_get(json_object_get(stage, lists[i]), j));
    } else if (json_is_object(stage) && out->count++ < STAGES_MAX) {
        out->each[out->count - 1] = stage;
    }
}

static struct stages stages_of(const struct vocabulary *vocabulary, const char *section)
{
    struct stages stages = {0};
    flatten(&stages, json_object_get(vocabulary->json, section));
    return stages;
}

const json_t *find_stage(const struct vocabulary *vocabulary, const char *section, const char *type)
{
    struct stages stages = stages_of(vocabulary, section);
    for (size_t i = 0; i < min_u64(stages.count, STAGES_MAX); i++)
        if (json_says(stages.each[i], "type", type))
            return stages.each[i];
    return NULL;
}

static const char *type_of(const json_t *stage)
{
    const char *type = json_string_value(json_object_get(stage, "type"));
    return type ? type : "?";
}

/* Refuses a stage of any type but these two. A user who names the pre-tokenizer knows better. */
static int allow_only(const struct vocabulary *vocabulary, const char *section, const char *one,
                      const char *other, ztfs_error *error)
{
    struct stages stages = stages_of(vocabulary, section);
    for (size_t i = 0; i < stages.count && !vocabulary->request->pre; i++) {
        const char *type = i < STAGES_MAX ? type_of(stages.each[i]) : "list of this length";
        if (!same_text(type, one) && !same_text(type, other))
            return fail(error, ENOTSUP, TOKENIZER_JSON ": llama.cpp has no %s '%.60s' for it",
                        section, type);
    }
    return 0;
}

/* ---- Byte-level BPE ------------------------------------------------------------------------ */

/* A split is its pattern, and another stage is its type. NULL if it splits nothing. */
static const char *describe_stage(const json_t *stage)
{
    if (json_says(stage, "type", "ByteLevel")) {
        if (json_is_true(json_object_get(stage, "add_prefix_space")))
            return "ByteLevel with a space before the text";
        return json_is_false(json_object_get(stage, "use_regex")) ? NULL : "ByteLevel";
    }
    if (json_says(stage, "type", "Digits"))
        return json_is_true(json_object_get(stage, "individual_digits")) ? "Digits" : "Numbers";
    const char *pattern =
        json_string_value(json_object_get(json_object_get(stage, "pattern"), "Regex"));
    bool keeps_matches =
        json_says(stage, "behavior", "Isolated") ||
        (json_says(stage, "behavior", "Removed") && json_is_true(json_object_get(stage, "invert")));
    return pattern && keeps_matches ? pattern : type_of(stage);
}

static int name_by_pattern(const char **name, const struct vocabulary *vocabulary,
                           ztfs_error *error)
{
    struct stages stages = stages_of(vocabulary, "pre_tokenizer");
    AUTO_BUFFER struct buffer all = {0};
    for (size_t i = 0; i < stages.count; i++) {
        const char *text = i < STAGES_MAX ? describe_stage(stages.each[i]) : "?";
        if (text)
            buffer_printf(&all, "%s%s", all.size > 0 ? ", " : "", text);
    }
    buffer_printf(&all, "%s", "");
    if (all.failed)
        return fail_memory(error);
    const json_t *model = json_object_get(vocabulary->json, "model");
    bool whole_words = json_is_true(json_object_get(model, "ignore_merges"));
    for (size_t i = 0; i < COUNT_OF(pre_tokenizers); i++) {
        *name = pre_tokenizers[i].name;
        if (bytes_are(buffer_bytes(&all), pre_tokenizers[i].stages) &&
            (whole_words || !pre_tokenizers[i].whole_words))
            return 0;
    }
    return fail(error, ENOTSUP,
                TOKENIZER_JSON ": the pre-tokenizer is unknown (%.100s); -o pre=NAME takes "
                               "llama.cpp's name for it",
                (const char *)all.data);
}

/* Beside a vocab.json, the pattern is in the code of the tokenizer's class. */
static int name_by_class(const char **name, const struct vocabulary *vocabulary, ztfs_error *error)
{
    ztfs_bytes class = json_bytes(json_object_get(vocabulary->settings, "tokenizer_class"));
    if (class.size == 0)
        class = json_bytes(json_object_get(vocabulary->request->config, "model_type"));
    if (bytes_start_with(class, "GPT2Tokenizer") || bytes_are(class, "gpt2"))
        *name = "gpt-2";
    else if (bytes_start_with(class, "Qwen2Tokenizer") || bytes_are(class, "qwen2"))
        *name = "qwen2";
    else
        return fail(error, ENOTSUP,
                    "vocab.json: the pre-tokenizer of '%.*s' is unknown; -o pre=NAME takes "
                    "llama.cpp's name for it",
                    BYTES_ARG(class));
    return 0;
}

static int put_byte_level(struct buffer *out, const char **pre, const struct vocabulary *vocabulary,
                          ztfs_error *error)
{
    if (find_stage(vocabulary, "normalizer", "NFC"))
        put_flag(out, KEY("normalizer.nfc"), true);
    if (allow_only(vocabulary, "normalizer", "NFC", NULL, error))
        return -1;
    if (vocabulary->request->pre)
        return 0;
    return (vocabulary->json ? name_by_pattern : name_by_class)(pre, vocabulary, error);
}

/* ---- The other kinds ----------------------------------------------------------------------- */

static bool puts_space_first(const struct vocabulary *vocabulary)
{
    const json_t *stated = json_object_get(vocabulary->settings, "add_prefix_space");
    const json_t *metaspace = find_stage(vocabulary, "pre_tokenizer", "Metaspace");
    if (vocabulary->request->dialect != DIALECT_USUAL)
        return false;
    if (json_is_boolean(stated))
        return json_is_true(stated);
    if (metaspace)
        return !json_says(metaspace, "prepend_scheme", "never") &&
               !json_is_false(json_object_get(metaspace, "add_prefix_space"));
    return vocabulary->json ? find_stage(vocabulary, "normalizer", "Prepend") != NULL
                            : vocabulary->space_prefix;
}

static int put_wordpiece(struct buffer *out, const struct vocabulary *vocabulary, ztfs_error *error)
{
    const json_t *normalizer = find_stage(vocabulary, "normalizer", "BertNormalizer");
    const json_t *lowercase = json_object_get(vocabulary->settings, "do_lower_case");
    if (!json_is_boolean(lowercase))
        lowercase = vocabulary->json && !normalizer ? json_false()
                                                    : json_object_get(normalizer, "lowercase");
    const json_t *strip =
        json_object_get(normalizer ? normalizer : vocabulary->settings, "strip_accents");
    bool lowers = !json_is_false(lowercase);
    bool strips = json_is_boolean(strip) ? json_is_true(strip) : lowers;
    put_flag(out, KEY("normalizer.lowercase"), lowers);
    put_flag(out, KEY("normalizer.strip_accents"), strips);
    if (allow_only(vocabulary, "normalizer", "BertNormalizer", NULL, error) ||
        allow_only(vocabulary, "pre_tokenizer", "BertPreTokenizer", NULL, error))
        return -1;
    if (lowers && strips)
        return 0;
    return model_note(vocabulary->request->model, error,
                      "the tokenizer keeps capitals or accents, which needs a llama.cpp that reads "
                      "the keys " KEY("normalizer.*"));
}

static int put_by_kind(struct buffer *out, const char **pre, const struct vocabulary *vocabulary,
                       ztfs_error *error)
{
    if (vocabulary->kind == TOKENIZER_BYTE_LEVEL)
        return put_byte_level(out, pre, vocabulary, error);
    if (vocabulary->kind == TOKENIZER_WORDPIECE)
        return put_wordpiece(out, vocabulary, error);
    put_flag(out, KEY("add_space_prefix"), puts_space_first(vocabulary));
    if (vocabulary->kind == TOKENIZER_SENTENCEPIECE)
        return 0;
    if (allow_only(vocabulary, "normalizer", "Prepend", "Replace", error))
        return -1;
    return allow_only(vocabulary, "pre_tokenizer", "Metaspace", "Split", error);
}

int put_stages(struct buffer *out, const struct vocabulary *vocabulary, ztfs_error *error)
{
    const struct tokenizer_request *request = vocabulary->request;
    const char *pre = request->pre ? request->pre : "default";
    if (put_by_kind(out, &pre, vocabulary, error))
        return -1;
    if (request->dialect != DIALECT_GEMMA4 || request->pre) {
        cbor_put_string(out, KEY("pre"));
        cbor_put_string(out, pre);
    }
    return 0;
}
