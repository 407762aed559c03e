/* A tokenizer while it is being read: what the files of this folder share. */
#pragma once

#include "arena.h"
#include "encoding/cbor.h"
#include "tokenizer.h"

#define TOKENIZER_JSON "tokenizer.json"
#define TOKENIZER_CONFIG "tokenizer_config.json"
#define KEY(name) "tokenizer.ggml." name
#define SPACE_MARK "\xe2\x96\x81" /* U+2581, which SentencePiece writes for a space */

/* SentencePiece and llama.cpp number these alike. */
enum token_type {
    TOKEN_ABSENT,
    TOKEN_NORMAL,
    TOKEN_UNKNOWN,
    TOKEN_CONTROL,
    TOKEN_USER_DEFINED,
    TOKEN_UNUSED,
    TOKEN_BYTE,
};

struct token {
    ztfs_bytes text;
    float score;
    enum token_type type;
    struct table_link link;
};

enum tokenizer_kind {
    TOKENIZER_NONE,
    TOKENIZER_BYTE_LEVEL,    /* BPE over bytes, as in GPT-2 */
    TOKENIZER_SENTENCEPIECE, /* from tokenizer.model */
    TOKENIZER_BYTE_FALLBACK, /* the same, as tokenizer.json writes it: with merges for scores */
    TOKENIZER_WORDPIECE,
    TOKENIZER_INHERITED, /* the vocabulary is that of the request's base */
};

struct vocabulary {
    const struct tokenizer_request *request;
    enum tokenizer_kind kind;
    struct token *tokens; /* by id; as many as the request's size */
    struct arena *texts;
    struct table by_text; /* filled by vocabulary_index() */
    struct buffer merges; /* CBOR texts, each two parts with a space between them */
    uint64_t merge_count;
    bool space_prefix; /* what tokenizer.model says */

    json_t *json;     /* tokenizer.json without its vocabulary and merges, or NULL */
    json_t *settings; /* tokenizer_config.json, laid over special_tokens_map.json; or NULL */
    bool found_files;
    bool eats_spaces; /* some added token takes the white space after it */
};

/* ---- Tokens (vocabulary.c) ----------------------------------------------------------------- */

/* Copies the text. Fails if the embedding has no row for the id. */
int vocabulary_set(struct vocabulary *vocabulary, uint64_t id, ztfs_bytes text,
                   enum token_type type, float score, ztfs_error *error);
void vocabulary_add_merge(struct vocabulary *vocabulary, ztfs_bytes merge);

/* Lets vocabulary_find() see the tokens as they are now. Returns one that is repeated, or NULL. */
const struct token *vocabulary_index(struct vocabulary *vocabulary);
struct token *vocabulary_find(const struct vocabulary *vocabulary, ztfs_bytes text);

void vocabulary_free(struct vocabulary *vocabulary);

/* ---- Files (vocabulary.c) ------------------------------------------------------------------ */

/* Whether the file may be read: see `base` in the request. */
bool tokenizer_file_counts(const struct vocabulary *vocabulary, const char *name);

/* Gives a file's text to `parse`, if there is such a file, and puts its name before any error. */
typedef int text_parser(struct vocabulary *vocabulary, ztfs_bytes text, ztfs_error *error);
int tokenizer_parse_file(struct vocabulary *vocabulary, const char *name, text_parser *parse,
                         ztfs_error *error);

/* As side_file_text() and side_file_json(). */
int tokenizer_file_text(struct buffer *out, bool *found, struct vocabulary *vocabulary,
                        const char *name, uint64_t limit, ztfs_error *error);
int tokenizer_file_json(json_t **out, struct vocabulary *vocabulary, const char *name,
                        ztfs_error *error);

static inline ztfs_bytes json_bytes(const json_t *text)
{
    return (ztfs_bytes){(const uint8_t *)json_string_value(text), json_string_length(text)};
}

static inline bool json_says(const json_t *object, const char *key, const char *text)
{
    return same_text(json_string_value(json_object_get(object, key)), text);
}

/* ---- The readers. Each sets `kind` if its files are there. --------------------------------- */

int read_tokenizer_json(struct vocabulary *vocabulary, ztfs_error *error); /* json.c */
int read_vocab_json(struct vocabulary *vocabulary, ztfs_error *error);     /* json.c */
int read_vocab_txt(struct vocabulary *vocabulary, ztfs_error *error);      /* lines.c */
int read_sentencepiece(struct vocabulary *vocabulary, ztfs_error *error);  /* sentencepiece.c */

text_parser parse_merges_txt; /* lines.c */

/* ---- What comes on top of a vocabulary ----------------------------------------------------- */

/* Lays the added tokens of all the files over the vocabulary (added.c). */
int add_tokens(struct vocabulary *vocabulary, ztfs_error *error);

/* The first of this type in a section of tokenizer.json, such as "normalizer" (stages.c). */
const json_t *find_stage(const struct vocabulary *vocabulary, const char *section,
                         const char *type);

/* The keys for what happens to a text before it is looked up (stages.c). */
int put_stages(struct buffer *out, const struct vocabulary *vocabulary, ztfs_error *error);

/* The text of "bos_token" or the like, or nothing (special.c). */
ztfs_bytes special_text(const struct vocabulary *vocabulary, const char *key);
int put_special_tokens(struct buffer *out, const struct vocabulary *vocabulary, ztfs_error *error);
void put_name(struct buffer *out, const struct vocabulary *vocabulary);

int put_chat_templates(struct buffer *out, struct vocabulary *vocabulary, ztfs_error *error);

static inline void put_flag(struct buffer *out, const char *key, bool value)
{
    cbor_put_string(out, key);
    cbor_put_bool(out, value);
}
