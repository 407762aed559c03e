/* What a step reads besides the model before it: other models, and configuration files. */
#include "layers.h"
#include "model/attributes.h"
#include "step.h"

const ztfs_model *step_open_input(ztfs_model *model, const struct planned_step *given,
                                  const struct planned_step *then, ztfs_error *error)
{
    struct open_options options = model->options;
    options.view = ZTFS_VIEW_TENSORS;
    options.overlay = NULL;
    options.steps = (struct planned_step *)then;
    options.step_count = then != NULL;
    ztfs_model *input;
    if (open_with_cache(&input, given->input, &options, model->pool.cache, error) ||
        model_add_input(model, input, error))
        return NULL;
    return input;
}

/*
 * Python writes these numbers, which JSON lacks, into the configurations of state-space models.
 * Each becomes an empty list, which is an error only to a step that wants a number there.
 */
static void blank_non_finite(char *text)
{
    static const char *const words[] = {"-Infinity", "Infinity", "NaN"};
    for (bool quoted = false; *text; text++) {
        if (quoted && text[0] == '\\' && text[1])
            text++;
        else
            quoted ^= *text == '"';
        for (size_t i = 0; !quoted && i < COUNT_OF(words); i++)
            if (strncmp(text, words[i], strlen(words[i])) == 0)
                memcpy(memset(text, ' ', strlen(words[i])), (char[]){'[', ']'}, 2);
    }
}

static int parse_config(json_t **out, ztfs_model *model, struct file *file, ztfs_error *error)
{
    ztfs_storage *content = storage_raw(model, file, 0, file->status.st_size, error);
    if (!content)
        return -1;
    size_t size = min_u64(content->size, JSON_SIZE_MAX + 1);
    AUTO_FREE uint8_t *text = malloc(size + 1);
    if (!text)
        return fail_memory(error);
    if (storage_read_verified(content, text, 0, size, error))
        return -1;
    text[size] = '\0';
    blank_non_finite((char *)text);
    if (json_parse(out, (ztfs_bytes){text, size}, error))
        return -1;
    if (json_is_object(*out))
        return 0;
    json_decref(*out);
    *out = NULL;
    return fail(error, EINVAL, "it must hold a JSON object");
}

int step_read_config(json_t **out, ztfs_model *model, const ztfs_model *owner, const char *name,
                     ztfs_error *error)
{
    *out = NULL;
    if (model_base(owner)->lone)
        return 0;
    struct file *file =
        model_open_sibling(model, model_base(owner)->files[0].file, bytes_of(name), error);
    if (!file)
        return error->code == ENOENT ? 0 : -1;
    return parse_config(out, model, file, error) ? fail_within(error, "%s", file->path) : 0;
}
