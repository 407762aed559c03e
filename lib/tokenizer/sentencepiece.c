/*
 * SentencePiece's tokenizer.model, a protocol buffer. These are the fields that matter:
 *
 *     1  piece, repeated    1 text   2 score   3 type
 *     2  training           3 algorithm
 *     3  normalizing        2 table of replacements   3 whether a space is put before the text
 */
#include "encoding/protobuf.h"
#include "vocabulary.h"

#include <math.h>

#define FILE_NAME "tokenizer.model"

enum { FIELD_PIECE = 1, FIELD_TRAINING = 2, FIELD_NORMALIZING = 3 };
enum { ALGORITHM_UNIGRAM = 1, ALGORITHM_BPE = 2 };

/* The value of the last such field. Its data is NULL if there is none. */
static ztfs_bytes value_in(ztfs_bytes message, uint32_t number, enum wire_type type,
                           struct cursor *outer)
{
    struct cursor cursor = cursor_over(message);
    ztfs_bytes value = {0};
    for (struct field field; next_field(&cursor, &field);)
        if (field.number == number && field.type == type)
            value = field.value;
    outer->failed |= cursor.failed;
    return value;
}

static uint64_t number_in(ztfs_bytes message, uint32_t number, uint64_t fallback,
                          struct cursor *outer)
{
    struct cursor value = cursor_over(value_in(message, number, WIRE_VARINT, outer));
    return value.data ? cursor_varint(&value) : fallback;
}

static int read_piece(struct vocabulary *vocabulary, uint64_t id, ztfs_bytes piece,
                      struct cursor *file, ztfs_error *error)
{
    ztfs_bytes text = value_in(piece, 1, WIRE_BYTES, file);
    ztfs_bytes stored_score = value_in(piece, 2, WIRE_FIXED32, file);
    uint64_t type = number_in(piece, 3, TOKEN_NORMAL, file);
    float score = 0;
    if (stored_score.data)
        memcpy(&score, stored_score.data, sizeof score);
    if (text.size == 0 || !utf8_valid(text) || !isfinite(score) || type < TOKEN_NORMAL ||
        type > TOKEN_BYTE)
        return fail(error, EINVAL, "piece %" PRIu64 " is malformed", id);
    /* As llama.cpp's converter has it: such a piece is matched whole only if it was also added. */
    return vocabulary_set(vocabulary, id, text, type == TOKEN_USER_DEFINED ? TOKEN_NORMAL : type,
                          score, error);
}

static int parse(struct vocabulary *vocabulary, ztfs_bytes bytes, ztfs_error *error)
{
    struct cursor file = cursor_over(bytes);
    uint64_t count = 0;
    for (ztfs_bytes piece; next_bytes(&file, FIELD_PIECE, &piece); count++)
        if (read_piece(vocabulary, count, piece, &file, error))
            return -1;
    ztfs_bytes training = value_in(bytes, FIELD_TRAINING, WIRE_BYTES, &file);
    ztfs_bytes normalizing = value_in(bytes, FIELD_NORMALIZING, WIRE_BYTES, &file);
    uint64_t algorithm = number_in(training, 3, ALGORITHM_UNIGRAM, &file);
    bool replaces = value_in(normalizing, 2, WIRE_BYTES, &file).size > 0;
    vocabulary->space_prefix = number_in(normalizing, 3, true, &file);
    if (file.failed || count == 0 || !training.data)
        return fail(error, EINVAL, "it is no SentencePiece model, or it is cut short");
    if (algorithm != ALGORITHM_BPE)
        return fail(error, ENOTSUP, "ztfs translates BPE models of SentencePiece, and this is %s",
                    algorithm == ALGORITHM_UNIGRAM ? "Unigram" : "another kind");
    vocabulary->kind = TOKENIZER_SENTENCEPIECE;
    return replaces ? model_note(vocabulary->request->model, error,
                                 FILE_NAME " normalizes Unicode, which llama.cpp will not do")
                    : 0;
}

int read_sentencepiece(struct vocabulary *vocabulary, ztfs_error *error)
{
    ztfs_model *model = vocabulary->request->model;
    ztfs_storage *file = NULL;
    if (tokenizer_file_counts(vocabulary, FILE_NAME) &&
        side_file_open(&file, model, model, FILE_NAME, error))
        return -1;
    if (!file)
        return 0;
    vocabulary->found_files = true;
    if (file->size > TOKENIZER_FILE_MAX)
        return fail(error, EFBIG, FILE_NAME ": it is over the limit of %" PRIu64 " MiB",
                    TOKENIZER_FILE_MAX / MIB);
    AUTO_FREE uint8_t *bytes = malloc(file->size + 1);
    if (!bytes)
        return fail_memory(error);
    memset(vocabulary->tokens, 0, vocabulary->request->size * sizeof *vocabulary->tokens);
    if (storage_read_verified(file, bytes, 0, file->size, error) ||
        parse(vocabulary, (ztfs_bytes){bytes, file->size}, error))
        return fail_within(error, FILE_NAME);
    return 0;
}
