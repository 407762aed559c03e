#include "vocabulary.h"

int vocabulary_set(struct vocabulary *vocabulary, uint64_t id, ztfs_bytes text,
                   enum token_type type, float score, ztfs_error *error)
{
    uint64_t size = vocabulary->request->size;
    if (id >= size)
        return fail(error, EINVAL,
                    "'%.*s' is token %" PRIu64 ", but the embedding has only %" PRIu64 " rows",
                    BYTES_ARG(text), id, size);
    uint8_t *copy = arena_alloc(&vocabulary->texts, text.size + 1);
    if (!copy)
        return fail_memory(error);
    if (text.size > 0)
        memcpy(copy, text.data, text.size);
    vocabulary->tokens[id] = (struct token){{copy, text.size}, score, .type = type};
    return 0;
}

void vocabulary_add_merge(struct vocabulary *vocabulary, ztfs_bytes merge)
{
    cbor_put_text(&vocabulary->merges, merge);
    vocabulary->merge_count++;
}

const struct token *vocabulary_index(struct vocabulary *vocabulary)
{
    const struct token *repeated = NULL;
    table_clear(&vocabulary->by_text, NULL);
    for (uint64_t id = 0; id < vocabulary->request->size; id++) {
        struct token *token = &vocabulary->tokens[id];
        if (token->text.size == 0)
            continue;
        if (vocabulary_find(vocabulary, token->text))
            repeated = token;
        else
            table_add(&vocabulary->by_text, &token->link, (struct table_key){.bytes = token->text},
                      token);
    }
    return repeated;
}

struct token *vocabulary_find(const struct vocabulary *vocabulary, ztfs_bytes text)
{
    return table_find(&vocabulary->by_text, (struct table_key){.bytes = text});
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    table_clear(&vocabulary->by_text, NULL);
    free(vocabulary->tokens);
    arena_free(vocabulary->texts);
    buffer_free(&vocabulary->merges);
    json_decref(vocabulary->json);
    json_decref(vocabulary->settings);
}

/* ---- Files --------------------------------------------------------------------------------- */

bool tokenizer_file_counts(const struct vocabulary *vocabulary, const char *name)
{
    const struct tokenizer_request *request = vocabulary->request;
    const struct side_file *file = side_file_known(request->model, name);
    return !request->base ||
           (file && file->changed && file != side_file_known(request->base, name));
}

int tokenizer_file_text(struct buffer *out, bool *found, struct vocabulary *vocabulary,
                        const char *name, uint64_t limit, ztfs_error *error)
{
    ztfs_model *model = vocabulary->request->model;
    *found = false;
    if (tokenizer_file_counts(vocabulary, name) &&
        side_file_text(out, found, model, model, name, limit, error))
        return -1;
    vocabulary->found_files |= *found;
    return 0;
}

int tokenizer_file_json(json_t **out, struct vocabulary *vocabulary, const char *name,
                        ztfs_error *error)
{
    ztfs_model *model = vocabulary->request->model;
    *out = NULL;
    if (tokenizer_file_counts(vocabulary, name) && side_file_json(out, model, model, name, error))
        return -1;
    vocabulary->found_files |= *out != NULL;
    return 0;
}

int tokenizer_parse_file(struct vocabulary *vocabulary, const char *name, text_parser *parse,
                         ztfs_error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    bool found;
    if (tokenizer_file_text(&text, &found, vocabulary, name, TOKENIZER_FILE_MAX, error))
        return -1;
    if (found && text.size == 0)
        return fail(error, EINVAL, "%s: it is empty", name);
    return found && parse(vocabulary, buffer_bytes(&text), error) ? fail_within(error, "%s", name)
                                                                  : 0;
}
