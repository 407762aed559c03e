/* Added tokens, which are matched whole before anything else. Three files may list them. */
#include "model/tally.h"
#include "vocabulary.h"

#include <math.h>

#define ADDED_SCORE (-1000.0f)

struct adding {
    struct vocabulary *vocabulary;
    struct tally beyond;
    double highest;    /* of the ids in `beyond` */
    bool keeps_marked; /* a token that is already matched whole stays as it is */
};

static bool is_between(ztfs_bytes text, const char *start, const char *end)
{
    size_t tail = strlen(end);
    return bytes_start_with(text, start) && text.size >= tail &&
           bytes_are((ztfs_bytes){text.data + text.size - tail, tail}, end);
}

/* Publishers often forget to mark these, and llama.cpp would then print them. */
static bool looks_special(ztfs_bytes text)
{
    return is_between(text, "<|", "|>") || is_between(text, "<\xef\xbd\x9c", "\xef\xbd\x9c>") ||
           is_between(text, "<unused", ">") || bytes_are(text, "<pad>") ||
           bytes_are(text, "<mask>") || bytes_are(text, "<2mass>") || bytes_are(text, "[@BOS@]");
}

/* llama.cpp's parser of Gemma 4's replies has to see these, so they are not for control. */
static bool marks_a_reply(ztfs_bytes text)
{
    static const char *const marks[] = {"<|channel>",   "<channel|>",       "<|tool_call>",
                                        "<tool_call|>", "<|tool_response>", "<tool_response|>",
                                        "<|\"|>"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (bytes_are(text, marks[i]))
            return true;
    return false;
}

static void put_with_spaces(struct buffer *out, ztfs_bytes text)
{
    for (size_t at = 0; at < text.size;) {
        bool is_mark = bytes_start_with((ztfs_bytes){text.data + at, text.size - at}, SPACE_MARK);
        buffer_put(out, is_mark ? (const uint8_t *)" " : text.data + at, 1);
        at += is_mark ? strlen(SPACE_MARK) : 1;
    }
}

static int add(struct adding *adding, double id, ztfs_bytes text, bool special, ztfs_error *error)
{
    struct vocabulary *vocabulary = adding->vocabulary;
    const struct tokenizer_request *request = vocabulary->request;
    if (text.size == 0 || id < 0)
        return fail(error, EINVAL, "an added token lacks its text or its id");
    if (id >= (double)request->size) {
        /* Several files list the same token. */
        if (id > adding->highest)
            tally_add_bytes(&adding->beyond, request->model, text);
        adding->highest = fmax(adding->highest, id);
        return 0;
    }
    bool is_gemma4 = request->dialect == DIALECT_GEMMA4;
    special = is_gemma4 ? special && !marks_a_reply(text) : special || looks_special(text);
    AUTO_BUFFER struct buffer spaced = {0};
    if (!special && !is_gemma4) {
        put_with_spaces(&spaced, text);
        if (spaced.failed)
            return fail_memory(error);
        text = buffer_bytes(&spaced);
    }
    const struct token *old = &vocabulary->tokens[(uint64_t)id];
    if (adding->keeps_marked && old->type != TOKEN_NORMAL && bytes_equal(old->text, text))
        return 0;
    return vocabulary_set(vocabulary, (uint64_t)id, text,
                          special ? TOKEN_CONTROL : TOKEN_USER_DEFINED, ADDED_SCORE, error);
}

static double id_from(const json_t *number)
{
    return json_is_number(number) ? json_number_value(number) : -1;
}

static int add_described(struct adding *adding, double id, const json_t *token, ztfs_error *error)
{
    adding->vocabulary->eats_spaces |= json_is_true(json_object_get(token, "rstrip"));
    return add(adding, id, json_bytes(json_object_get(token, "content")),
               json_is_true(json_object_get(token, "special")), error);
}

static int add_from_list(struct adding *adding, ztfs_error *error)
{
    static const char name[] = "added_tokens.json";
    json_auto_t *list = NULL;
    if (tokenizer_file_json(&list, adding->vocabulary, name, error))
        return -1;
    const char *text;
    json_t *id;
    json_object_foreach(list, text, id) if (add(adding, id_from(id), bytes_of(text), false,
                                                error)) return fail_within(error, name);
    return 0;
}

static int add_from_settings(struct adding *adding, ztfs_error *error)
{
    json_t *tokens = json_object_get(adding->vocabulary->settings, "added_tokens_decoder"), *token;
    const char *id;
    json_object_foreach(tokens, id, token)
    {
        bool is_number = *id && !id[strspn(id, "0123456789")];
        if (add_described(adding, is_number ? (double)strtoull(id, NULL, 10) : -1, token, error))
            return fail_within(error, TOKENIZER_CONFIG);
    }
    return 0;
}

static int add_from_json(struct adding *adding, ztfs_error *error)
{
    json_t *tokens = json_object_get(adding->vocabulary->json, "added_tokens"), *token;
    size_t i;
    json_array_foreach(
        tokens, i, token) if (add_described(adding, id_from(json_object_get(token, "id")), token,
                                            error)) return fail_within(error, TOKENIZER_JSON);
    return 0;
}

/* added_tokens.json comes last and only fills gaps, since it cannot say which tokens are special.
 */
int add_tokens(struct vocabulary *vocabulary, ztfs_error *error)
{
    struct adding adding = {vocabulary, .keeps_marked = vocabulary->kind == TOKENIZER_INHERITED};
    if (add_from_settings(&adding, error))
        return -1;
    adding.keeps_marked |= vocabulary->kind == TOKENIZER_SENTENCEPIECE;
    if (add_from_json(&adding, error))
        return -1;
    adding.keeps_marked = true;
    if (add_from_list(&adding, error))
        return -1;
    return tally_note(&adding.beyond, vocabulary->request->model, error,
                      "added tokens that have no row in the embedding are left out");
}
