/* From the files to the keys: choosing a vocabulary, completing it, and writing it out. */
#include "vocabulary.h"

#include <stdio.h>

#define PADDING_SCORE (-10000.0f)
#define GEMMA4_SCORE (-1000.0f) /* nothing reads it */
#define NO_MERGE_SCORE (-1e9f)

/* ---- Reading ------------------------------------------------------------------------------- */

static int read_settings(struct vocabulary *vocabulary, ztfs_error *error)
{
    json_auto_t *older = NULL;
    if (tokenizer_file_json(&vocabulary->settings, vocabulary, TOKENIZER_CONFIG, error) ||
        tokenizer_file_json(&older, vocabulary, "special_tokens_map.json", error))
        return -1;
    if (!vocabulary->settings)
        vocabulary->settings = json_incref(older);
    else if (older && json_object_update_missing(vocabulary->settings, older))
        return fail_memory(error);
    return 0;
}

/* tokenizer.model has the true scores, where tokenizer.json has only merges that follow from them.
 */
static int read_vocabulary(struct vocabulary *vocabulary, ztfs_error *error)
{
    if (read_tokenizer_json(vocabulary, error))
        return -1;
    bool wants_scores =
        vocabulary->request->dialect != DIALECT_GEMMA4 &&
        (vocabulary->kind == TOKENIZER_NONE || vocabulary->kind == TOKENIZER_BYTE_FALLBACK);
    if (wants_scores && read_sentencepiece(vocabulary, error))
        return -1;
    if (vocabulary->kind == TOKENIZER_NONE && read_vocab_json(vocabulary, error))
        return -1;
    return vocabulary->kind == TOKENIZER_NONE ? read_vocab_txt(vocabulary, error) : 0;
}

/* ---- What each kind lacks ------------------------------------------------------------------ */

/* Makes them one array. */
static int check_merges(struct vocabulary *vocabulary, ztfs_error *error)
{
    if (vocabulary->merge_count == 0)
        return fail(error, EINVAL, "the tokenizer has no merges");
    cbor_end_array(&vocabulary->merges, 0);
    if (vocabulary->merges.failed)
        return fail_memory(error);
    struct cbor_items merges = cbor_items(buffer_bytes(&vocabulary->merges));
    for (ztfs_bytes merge; cbor_next(&merges, &merge);)
        if (!cbor_text(merge, &merge) || merge.size < 3 ||
            !memchr(merge.data + 1, ' ', merge.size - 2))
            return fail(error, EINVAL, "the tokenizer's merge '%.*s' is not two parts",
                        BYTES_ARG(merge));
    return 0;
}

static bool is_byte(ztfs_bytes text)
{
    return text.size == strlen("<0x00>") && bytes_start_with(text, "<0x") && text.data[5] == '>' &&
           strspn((const char *)text.data + 3, "0123456789ABCDEF") == 2;
}

/* llama.cpp joins first the pair whose result scores highest, so an earlier merge scores higher. */
static int score_by_merges(struct vocabulary *vocabulary, ztfs_error *error)
{
    bool is_gemma4 = vocabulary->request->dialect == DIALECT_GEMMA4;
    for (uint64_t id = 0; id < vocabulary->request->size; id++) {
        struct token *token = &vocabulary->tokens[id];
        token->score = is_gemma4 ? GEMMA4_SCORE : NO_MERGE_SCORE;
        if (is_byte(token->text))
            token->type = TOKEN_BYTE;
    }
    if (is_gemma4)
        return 0;
    vocabulary_index(vocabulary);
    AUTO_BUFFER struct buffer joined = {0};
    struct cbor_items merges = cbor_items(buffer_bytes(&vocabulary->merges));
    uint64_t rank = 0;
    for (ztfs_bytes merge; cbor_next(&merges, &merge) && cbor_text(merge, &merge); rank++) {
        const uint8_t *space = memchr(merge.data + 1, ' ', merge.size - 1);
        joined.size = 0;
        buffer_put(&joined, merge.data, space - merge.data);
        buffer_put(&joined, space + 1, merge.data + merge.size - space - 1);
        struct token *token = vocabulary_find(vocabulary, buffer_bytes(&joined));
        if (token && token->score == NO_MERGE_SCORE)
            token->score = -(float)rank;
    }
    return joined.failed ? fail_memory(error) : 0;
}

/* vocab.json and vocab.txt do not say which of their tokens are special. */
static void mark_special(struct vocabulary *vocabulary)
{
    static const char *const keys[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                       "pad_token", "cls_token", "mask_token"};
    vocabulary_index(vocabulary);
    for (size_t i = 0; i <= COUNT_OF(keys); i++) {
        struct token *token =
            vocabulary_find(vocabulary, i < COUNT_OF(keys) ? special_text(vocabulary, keys[i])
                                                           : bytes_of("<|endoftext|>"));
        if (token)
            token->type = TOKEN_CONTROL;
    }
}

/* WordPiece marks the pieces that continue a word, and llama.cpp those that start one. */
static int respell_words(struct vocabulary *vocabulary, ztfs_error *error)
{
    AUTO_BUFFER struct buffer word = {0};
    for (uint64_t id = 0; id < vocabulary->request->size; id++) {
        struct token *token = &vocabulary->tokens[id];
        if (token->type != TOKEN_NORMAL)
            continue;
        if (bytes_start_with(token->text, "##")) {
            token->text = (ztfs_bytes){token->text.data + 2, token->text.size - 2};
            continue;
        }
        word.size = 0;
        buffer_put(&word, SPACE_MARK, strlen(SPACE_MARK));
        buffer_put(&word, token->text.data, token->text.size);
        if (word.failed)
            return fail_memory(error);
        if (vocabulary_set(vocabulary, id, buffer_bytes(&word), TOKEN_NORMAL, 0, error))
            return -1;
    }
    return 0;
}

static int complete(struct vocabulary *vocabulary, ztfs_error *error)
{
    enum tokenizer_kind kind = vocabulary->kind;
    if (kind == TOKENIZER_NONE || kind == TOKENIZER_SENTENCEPIECE)
        return 0;
    if (vocabulary->request->dialect == DIALECT_GEMMA4 && kind != TOKENIZER_BYTE_FALLBACK)
        return fail(error, ENOTSUP, "Gemma 4 needs a " TOKENIZER_JSON " with byte fallback");
    if (!vocabulary->json)
        mark_special(vocabulary);
    if (kind == TOKENIZER_WORDPIECE)
        return respell_words(vocabulary, error);
    if (check_merges(vocabulary, error))
        return -1;
    return kind == TOKENIZER_BYTE_FALLBACK ? score_by_merges(vocabulary, error) : 0;
}

/* ---- A GGUF's own vocabulary --------------------------------------------------------------- */

struct stored_tokens {
    struct cbor_items texts, scores, types;
};

static struct stored_tokens stored_tokens_of(const ztfs_model *base)
{
    ztfs_bytes keys = base->info.attributes;
    return (struct stored_tokens){cbor_items(cbor_get(keys, KEY("tokens"))),
                                  cbor_items(cbor_get(keys, KEY("scores"))),
                                  cbor_items(cbor_get(keys, KEY("token_type")))};
}

static bool next_stored(struct stored_tokens *stored, struct token *out)
{
    ztfs_bytes item;
    double score = 0;
    uint64_t type = TOKEN_NORMAL;
    if (cbor_next(&stored->scores, &item))
        cbor_float(item, &score);
    if (cbor_next(&stored->types, &item))
        cbor_uint(item, &type);
    *out = (struct token){.score = (float)score, .type = min_u64(type, TOKEN_BYTE)};
    return cbor_next(&stored->texts, &item) &&
           (cbor_text(item, &out->text) || cbor_bytes(item, &out->text));
}

/* Whether the files, which an adapter has brought, differ from the base only in added tokens. */
static bool only_adds(const struct vocabulary *vocabulary)
{
    struct stored_tokens stored = stored_tokens_of(vocabulary->request->base);
    for (uint64_t id = 0; id < vocabulary->request->size; id++) {
        const struct token *token = &vocabulary->tokens[id];
        struct token old;
        next_stored(&stored, &old);
        bool was_added = old.type == TOKEN_CONTROL || old.type == TOKEN_USER_DEFINED;
        if (token->type != TOKEN_ABSENT && !was_added && !bytes_equal(token->text, old.text))
            return false;
    }
    return true;
}

static int inherit(struct vocabulary *vocabulary, ztfs_error *error)
{
    struct stored_tokens stored = stored_tokens_of(vocabulary->request->base);
    vocabulary->kind = TOKENIZER_INHERITED;
    struct token old;
    for (uint64_t id = 0; next_stored(&stored, &old); id++)
        if ((id < vocabulary->request->size || old.type != TOKEN_UNUSED) &&
            vocabulary_set(vocabulary, id, old.text, old.type, old.score, error))
            return -1;
    return 0;
}

/* ---- Writing ------------------------------------------------------------------------------- */

static int pad(struct vocabulary *vocabulary, ztfs_error *error)
{
    for (uint64_t id = 0; id < vocabulary->request->size; id++) {
        if (vocabulary->tokens[id].text.data)
            continue;
        char text[32];
        snprintf(text, sizeof text, "[PAD%" PRIu64 "]", id);
        if (vocabulary_set(vocabulary, id, bytes_of(text), TOKEN_UNUSED, PADDING_SCORE, error))
            return -1;
    }
    const struct token *repeated = vocabulary_index(vocabulary);
    return repeated ? fail(error, EINVAL, "the tokenizer has '%.*s' twice, which llama.cpp refuses",
                           BYTES_ARG(repeated->text))
                    : 0;
}

static void put_tokens(struct buffer *out, const struct vocabulary *vocabulary, bool with_scores)
{
    uint64_t size = vocabulary->request->size;
    cbor_put_string(out, KEY("tokens"));
    cbor_put_array(out, size);
    for (uint64_t id = 0; id < size; id++)
        cbor_put_text(out, vocabulary->tokens[id].text);
    cbor_put_string(out, KEY("token_type"));
    cbor_put_array(out, size);
    for (uint64_t id = 0; id < size; id++)
        cbor_put_uint(out, vocabulary->tokens[id].type);
    if (!with_scores)
        return;
    cbor_put_string(out, KEY("scores"));
    cbor_put_array(out, size);
    for (uint64_t id = 0; id < size; id++)
        cbor_put_float(out, vocabulary->tokens[id].score);
}

static int put_vocabulary(struct buffer *out, struct vocabulary *vocabulary, ztfs_error *error)
{
    const struct tokenizer_request *request = vocabulary->request;
    bool had_scores = request->base && stored_tokens_of(request->base).scores.count > 0;
    if (vocabulary->kind == TOKENIZER_INHERITED) {
        put_tokens(out, vocabulary, had_scores);
        return 0;
    }
    const char *model = request->dialect == DIALECT_GEMMA4         ? "gemma4"
                        : vocabulary->kind == TOKENIZER_BYTE_LEVEL ? "gpt2"
                        : vocabulary->kind == TOKENIZER_WORDPIECE  ? "bert"
                                                                   : "llama";
    cbor_put_string(out, KEY("model"));
    cbor_put_string(out, model);
    put_tokens(out, vocabulary,
               had_scores || same_text(model, "llama") || same_text(model, "gemma4"));
    if (same_text(model, "gpt2") || same_text(model, "gemma4")) {
        cbor_put_string(out, KEY("merges"));
        cbor_put_value(out, buffer_bytes(&vocabulary->merges));
    }
    return put_stages(out, vocabulary, error);
}

static int put_no_tokenizer(struct buffer *out, const struct tokenizer_request *request,
                            ztfs_error *error)
{
    static const char lack[] =
        "there is no tokenizer.json, tokenizer.model, vocab.json or vocab.txt";
    if (!request->optional)
        return fail(error, EINVAL, "%s beside the weights", lack);
    cbor_put_string(out, KEY("model"));
    cbor_put_string(out, "none");
    return model_note(request->model, error, "%s, so llama.cpp can take only token ids", lack);
}

int tokenizer_put_keys(struct buffer *out, const struct tokenizer_request *request,
                       ztfs_error *error)
{
    if (request->size > TOKENS_MAX)
        return fail(error, EFBIG, "%" PRIu64 " tokens are over the limit of %" PRIu64,
                    request->size, TOKENS_MAX);
    __attribute__((cleanup(vocabulary_free))) struct vocabulary vocabulary = {
        .request = request, .tokens = calloc(request->size + 1, sizeof *vocabulary.tokens)};
    if (!vocabulary.tokens)
        return fail_memory(error);
    if (read_settings(&vocabulary, error) || read_vocabulary(&vocabulary, error) ||
        complete(&vocabulary, error) || put_chat_templates(out, &vocabulary, error))
        return -1;
    if (request->base) {
        uint64_t had = stored_tokens_of(request->base).texts.count;
        if (vocabulary.kind == TOKENIZER_NONE &&
            (had == 0 || (had == request->size && !vocabulary.found_files)))
            return 0;
        if (only_adds(&vocabulary) && inherit(&vocabulary, error))
            return -1;
    }
    if (vocabulary.kind == TOKENIZER_NONE)
        return put_no_tokenizer(out, request, error);
    if (add_tokens(&vocabulary, error) || pad(&vocabulary, error) ||
        put_vocabulary(out, &vocabulary, error))
        return -1;
    if (request->name.size > 0)
        put_name(out, &vocabulary);
    return put_special_tokens(out, &vocabulary, error);
}
