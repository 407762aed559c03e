/* The files that have one entry on each line: BERT's vocab.txt, and GPT-2's merges.txt. */
#include "vocabulary.h"

static bool next_line(ztfs_bytes *rest, ztfs_bytes *line)
{
    if (rest->size == 0)
        return false;
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    *line = (ztfs_bytes){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    rest->data += line->size + (end != NULL);
    rest->size -= line->size + (end != NULL);
    if (line->size > 0 && line->data[line->size - 1] == '\r')
        line->size--;
    return true;
}

static int parse_vocab_txt(struct vocabulary *vocabulary, ztfs_bytes text, ztfs_error *error)
{
    if (!utf8_valid(text))
        return fail(error, EINVAL, "it is not UTF-8");
    vocabulary->kind = TOKENIZER_WORDPIECE;
    uint64_t id = 0;
    for (ztfs_bytes line; next_line(&text, &line); id++)
        if (line.size > 0 && vocabulary_set(vocabulary, id, line, TOKEN_NORMAL, 0, error))
            return -1;
    return 0;
}

int read_vocab_txt(struct vocabulary *vocabulary, ztfs_error *error)
{
    return tokenizer_parse_file(vocabulary, "vocab.txt", parse_vocab_txt, error);
}

int parse_merges_txt(struct vocabulary *vocabulary, ztfs_bytes text, ztfs_error *error)
{
    if (!utf8_valid(text))
        return fail(error, EINVAL, "it is not UTF-8");
    for (ztfs_bytes line; next_line(&text, &line);)
        if (line.size > 0 && !bytes_start_with(line, "#version"))
            vocabulary_add_merge(vocabulary, line);
    return 0;
}
