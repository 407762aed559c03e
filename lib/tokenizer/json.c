/*
 * tokenizer.json, and the vocab.json that came before it. The vocabulary and the merges are nearly
 * all of the file, so they are scanned. The other members are small, and become a tree.
 */
#include "encoding/scanner.h"
#include "model/attributes.h"
#include "vocabulary.h"

#define SMALL_MEMBERS_MAX 64

struct json_reading {
    struct vocabulary *vocabulary;
    struct scanner scanner;
    struct buffer key, value, merge;
    uint64_t tree_size;
};

static int read_tokens(struct json_reading *reading, ztfs_error *error)
{
    struct scanner *scanner = &reading->scanner;
    scanner_open_object(scanner);
    for (ztfs_bytes text; scanner_member(scanner, &text, &reading->key);) {
        uint64_t id = scanner_uint(scanner);
        if (scanner_check(scanner, error) ||
            vocabulary_set(reading->vocabulary, id, text, TOKEN_NORMAL, 0, error))
            return -1;
    }
    return 0;
}

/* A space separates the parts of a merge, so one within a part is written as byte-level BPE does.
 */
static void put_part(struct buffer *out, ztfs_bytes part)
{
    for (size_t i = 0; i < part.size; i++)
        if (part.data[i] == ' ')
            buffer_put(out, "\xc4\xa0", 2);
        else
            buffer_put(out, &part.data[i], 1);
}

/* A merge is "a b", or in newer files ["a", "b"]. */
static int read_merges(struct json_reading *reading, ztfs_error *error)
{
    struct scanner *scanner = &reading->scanner;
    for (scanner_open_array(scanner); scanner_element(scanner);) {
        if (scanner_peek(scanner) != '[') {
            vocabulary_add_merge(reading->vocabulary, scanner_string(scanner, &reading->value));
            continue;
        }
        size_t parts = 0;
        reading->merge.size = 0;
        for (scanner_open_array(scanner); scanner_element(scanner); parts++) {
            buffer_put(&reading->merge, " ", parts > 0);
            put_part(&reading->merge, scanner_string(scanner, &reading->value));
        }
        if (scanner_check(scanner, error))
            return -1;
        if (parts != 2)
            return fail(error, EINVAL, "a merge has %zu parts instead of two", parts);
        vocabulary_add_merge(reading->vocabulary, buffer_bytes(&reading->merge));
    }
    return reading->merge.failed ? fail_memory(error) : 0;
}

static int keep_member(struct json_reading *reading, json_t *object, ztfs_bytes key,
                       ztfs_error *error)
{
    ztfs_bytes text = scanner_skip(&reading->scanner, &reading->value);
    json_t *value;
    if (scanner_check(&reading->scanner, error))
        return -1;
    reading->tree_size += text.size;
    if (reading->tree_size > JSON_SIZE_MAX || json_object_size(object) >= SMALL_MEMBERS_MAX)
        return fail(error, EFBIG,
                    "what it has besides its vocabulary and merges is over the limit of 16 MiB or "
                    "%d members",
                    SMALL_MEMBERS_MAX);
    if (json_parse(&value, text, error))
        return fail_within(error, "'%.*s'", BYTES_ARG(key));
    const char *name = key.size > 0 ? (const char *)key.data : "";
    return json_object_setn_new(object, name, key.size, value) ? fail_memory(error) : 0;
}

static int read_model(struct json_reading *reading, json_t *model, ztfs_error *error)
{
    struct scanner *scanner = &reading->scanner;
    scanner_open_object(scanner);
    for (ztfs_bytes key; scanner_member(scanner, &key, &reading->key);) {
        if (bytes_are(key, "vocab") && scanner_peek(scanner) == '[')
            return fail(error, ENOTSUP, "ztfs cannot translate a Unigram tokenizer");
        if (bytes_are(key, "vocab")    ? read_tokens(reading, error)
            : bytes_are(key, "merges") ? read_merges(reading, error)
                                       : keep_member(reading, model, key, error))
            return -1;
    }
    return 0;
}

static int read_members(struct json_reading *reading, ztfs_error *error)
{
    json_t *root = reading->vocabulary->json = json_pack("{s{}}", "model");
    if (!root)
        return fail_memory(error);
    scanner_open_object(&reading->scanner);
    for (ztfs_bytes key; scanner_member(&reading->scanner, &key, &reading->key);)
        if (bytes_are(key, "model") ? read_model(reading, json_object_get(root, "model"), error)
                                    : keep_member(reading, root, key, error))
            return -1;
    return 0;
}

static int scan(struct vocabulary *vocabulary, ztfs_bytes text,
                int (*read)(struct json_reading *, ztfs_error *), ztfs_error *error)
{
    struct json_reading reading = {.vocabulary = vocabulary,
                                   .scanner = scanner_over(text, 0, text.size)};
    int result = read(&reading, error);
    scanner_end(&reading.scanner);
    buffer_free(&reading.key);
    buffer_free(&reading.value);
    buffer_free(&reading.merge);
    return result ? -1 : scanner_check(&reading.scanner, error);
}

/* Old files have no "type", and their members tell. */
static int tell_kind(struct vocabulary *vocabulary, ztfs_error *error)
{
    const json_t *model = json_object_get(vocabulary->json, "model");
    const char *type = json_string_value(json_object_get(model, "type"));
    if (!type)
        type = json_object_get(model, "max_input_chars_per_word") ? "WordPiece" : "BPE";
    bool has_affixes = json_string_length(json_object_get(model, "continuing_subword_prefix")) ||
                       json_string_length(json_object_get(model, "end_of_word_suffix"));
    bool is_bpe = same_text(type, "BPE") && !has_affixes;
    if (same_text(type, "WordPiece") && json_says(model, "continuing_subword_prefix", "##"))
        vocabulary->kind = TOKENIZER_WORDPIECE;
    else if (is_bpe && find_stage(vocabulary, "pre_tokenizer", "ByteLevel"))
        vocabulary->kind = TOKENIZER_BYTE_LEVEL;
    else if (is_bpe && json_is_true(json_object_get(model, "byte_fallback")))
        vocabulary->kind = TOKENIZER_BYTE_FALLBACK;
    else
        return fail(error, ENOTSUP,
                    "this %.40s tokenizer is neither byte-level BPE, nor BPE with byte fallback, "
                    "nor BERT's WordPiece",
                    type);
    return 0;
}

static int parse_tokenizer_json(struct vocabulary *vocabulary, ztfs_bytes text, ztfs_error *error)
{
    return scan(vocabulary, text, read_members, error) ? -1 : tell_kind(vocabulary, error);
}

int read_tokenizer_json(struct vocabulary *vocabulary, ztfs_error *error)
{
    return tokenizer_parse_file(vocabulary, TOKENIZER_JSON, parse_tokenizer_json, error);
}

static int parse_vocab_json(struct vocabulary *vocabulary, ztfs_bytes text, ztfs_error *error)
{
    vocabulary->kind = TOKENIZER_BYTE_LEVEL;
    return scan(vocabulary, text, read_tokens, error);
}

int read_vocab_json(struct vocabulary *vocabulary, ztfs_error *error)
{
    if (tokenizer_parse_file(vocabulary, "vocab.json", parse_vocab_json, error))
        return -1;
    return vocabulary->kind == TOKENIZER_NONE
               ? 0
               : tokenizer_parse_file(vocabulary, "merges.txt", parse_merges_txt, error);
}
