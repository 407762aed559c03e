/*
 * Keeping a folder's config.json true of the tensors beside it. Loaders believe it over them: they
 * refuse an embedding of another size, and convert the weights back to the type that it names.
 *
 * Only the values that are wrong are touched. The rest of the text stays as its writer made it.
 */
#include "encoding/scanner.h"
#include "view.h"

#include <fnmatch.h>
#include <stdio.h>

#define CONFIG_MAX (16 * MIB)

/* These have one row for each token. */
static const char *const vocabulary_patterns[] = {
    "*embed_tokens.weight", "*wte.weight",    "*word_embeddings.weight", "*tok_embeddings.weight",
    "*embed_in.weight",     "*shared.weight", "*backbone.embedding*",    "*embed_out.weight",
    "*lm_head.weight",      "*lm_head.bias",
};

static const struct {
    const char *type, *spelling;
} torch_types[] = {{"f32", "\"float32\""}, {"f16", "\"float16\""}, {"bf16", "\"bfloat16\""}};

struct revision {
    ztfs_model *view;
    uint64_t old_tokens, new_tokens; /* 0 unless the vocabulary was resized */
    const char *dtype;               /* as JSON, or NULL */

    struct scanner scanner;
    struct buffer out, scratch;
    uint64_t copied; /* the text before this is dealt with */
    bool resized;
    struct buffer report; /* of the changes, each after a comma */
};

/* ---- What the tensors say ------------------------------------------------------------------ */

static bool has_token_rows(const ztfs_object *object)
{
    for (size_t i = 0; object->rank > 0 && i < COUNT_OF(vocabulary_patterns); i++)
        if (fnmatch(vocabulary_patterns[i], object->name, 0) == 0)
            return true;
    return false;
}

static void study_tensors(struct revision *revision)
{
    const ztfs_info *info = &revision->view->parent->info;
    for (size_t i = 0; i < info->object_count && revision->old_tokens == 0; i++) {
        const ztfs_object *now = info->objects[i];
        const ztfs_object *before = ztfs_find(model_base(revision->view), now->name);
        if (before && before->rank == now->rank && now->rank > 0 &&
            before->shape[0] != now->shape[0] &&
            (before->rank != 2 || before->shape[1] == now->shape[1]) && has_token_rows(now)) {
            revision->old_tokens = before->shape[0];
            revision->new_tokens = now->shape[0];
        }
    }
    const ztfs_object *recast = recast_example(revision->view);
    for (size_t i = 0; recast && is_dense(recast) && i < COUNT_OF(torch_types); i++)
        if (strcmp(torch_types[i].type, element_type(recast->parts)) == 0)
            revision->dtype = torch_types[i].spelling;
}

/* Unpacking a quantized tensor changes its shape too, but along with its type. */
static int note_other_shapes(const struct revision *revision, ztfs_error *error)
{
    const ztfs_info *info = &revision->view->parent->info;
    struct tally unfit = {0};
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *now = info->objects[i];
        const ztfs_object *before = ztfs_find(model_base(revision->view), now->name);
        if (!before || !is_dense(before) || !is_dense(now))
            continue;
        bool follows_vocabulary = revision->resized && now->rank > 0 && has_token_rows(before) &&
                                  before->shape[0] == revision->old_tokens;
        if (follows_vocabulary ? now->shape[0] != revision->new_tokens
                               : before->parts->dtype == now->parts->dtype &&
                                     !bytes_equal(shape_bytes(before), shape_bytes(now)))
            tally_add(&unfit, now->name);
    }
    return tally_note(&unfit, revision->view, error,
                      CONFIG_NAME " may need editing, since it does not follow the shape of");
}

/* ---- Editing the text ---------------------------------------------------------------------- */

static void copy_up_to(struct revision *revision, uint64_t end)
{
    if (end > revision->copied)
        buffer_put(&revision->out, revision->scanner.cursor.data + revision->copied,
                   end - revision->copied);
    revision->copied = end;
}

/* Puts other text for what has been read since `start`. */
static void replace(struct revision *revision, uint64_t start, const char *text)
{
    copy_up_to(revision, start);
    buffer_put(&revision->out, text, strlen(text));
    revision->copied = revision->scanner.cursor.position;
}

/* Python writes these, and the configurations of state-space models have them. */
static bool skip_non_finite(struct cursor *cursor)
{
    static const char *const words[] = {"Infinity", "-Infinity", "NaN"};
    ztfs_bytes rest = {cursor->data + cursor->position, cursor_left(cursor)};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (bytes_start_with(rest, words[i]))
            return cursor_take(cursor, strlen(words[i])).size > 0;
    return false;
}

static void revise_value(struct revision *revision, unsigned depth);

/* The value that a key is to have instead, or NULL. `number` is room for it. */
static const char *new_value(struct revision *revision, ztfs_bytes key, ztfs_bytes value,
                             char number[24])
{
    const struct config_change *change = config_change_of(revision->view, key);
    if (change)
        return change->json;
    snprintf(number, 24, "%" PRIu64, revision->old_tokens);
    if (revision->old_tokens > 0 && bytes_are(key, "vocab_size") && bytes_are(value, number)) {
        snprintf(number, 24, "%" PRIu64, revision->new_tokens);
        revision->resized = true;
        return number;
    }
    for (size_t i = 0; i < COUNT_OF(torch_types); i++)
        if ((bytes_are(key, "dtype") || bytes_are(key, "torch_dtype")) &&
            bytes_are(value, torch_types[i].spelling))
            return revision->dtype;
    return NULL;
}

static void revise_member(struct revision *revision, ztfs_bytes key, unsigned depth)
{
    struct scanner *scanner = &revision->scanner;
    char first = scanner_peek(scanner), number[24];
    uint64_t start = scanner->cursor.position;
    if ((first == '{' || first == '[') && !config_change_of(revision->view, key)) {
        revise_value(revision, depth);
        return;
    }
    AUTO_BUFFER struct buffer scratch = {0}; /* the key may lie in the other */
    if (!skip_non_finite(&scanner->cursor))
        scanner_skip(scanner, &scratch);
    ztfs_bytes value = {scanner->cursor.data + start, scanner->cursor.position - start};
    const char *json = new_value(revision, key, value, number);
    if (json && !bytes_are(value, json)) {
        replace(revision, start, json);
        buffer_printf(&revision->report, ", %.*s is %s", BYTES_ARG(key), json);
    }
}

/* Loaders have defaults, so a key that a layer sets must be there even if it was not. */
static void add_missing(struct revision *revision, const struct buffer *seen, bool any_kept,
                        uint64_t end)
{
    for (const ztfs_model *layer = revision->view; layer; layer = layer->parent) {
        for (const struct config_change *at = layer->config_changes; at && at->name; at++) {
            bool wanted = at->json && config_change_of(revision->view, bytes_of(at->name)) == at;
            for (size_t i = 0; wanted && i < seen->size / sizeof(void *); i++)
                wanted = ((const struct config_change **)seen->data)[i] != at;
            if (!wanted)
                continue;
            copy_up_to(revision, end);
            buffer_printf(&revision->out, "%s\n  \"%s\": %s", any_kept ? "," : "", at->name,
                          at->json);
            buffer_printf(&revision->report, ", %s is %s", at->name, at->json);
            any_kept = true;
        }
    }
}

/* A member goes with the comma before it or, if it was the first, with the one after it. */
static void revise_object(struct revision *revision, unsigned depth)
{
    struct scanner *scanner = &revision->scanner;
    AUTO_BUFFER struct buffer seen = {0}; /* pointers to the changes whose keys it has */
    bool any_kept = false;
    uint64_t start;
    for (scanner_open_object(scanner);;) {
        ztfs_bytes key;
        start = scanner->cursor.position;
        if (!any_kept && scanner_peek(scanner) == ',')
            revision->copied = start = scanner->cursor.position + 1;
        if (!scanner_member(scanner, &key, &revision->scratch))
            break;
        const struct config_change *change = config_change_of(revision->view, key);
        if (change)
            buffer_put(&seen, &change, sizeof(void *));
        if (change && !change->json) {
            scanner_skip(scanner, &revision->scratch);
            replace(revision, start, "");
            buffer_printf(&revision->report, ", %s is left out", change->name);
        } else {
            any_kept = true;
            revise_member(revision, key, depth + 1);
        }
    }
    revision->out.failed |= seen.failed;
    if (depth == 0)
        add_missing(revision, &seen, any_kept, start);
}

static void revise_value(struct revision *revision, unsigned depth)
{
    struct scanner *scanner = &revision->scanner;
    char first = scanner_peek(scanner);
    if (first == '{' && depth < JSON_MAX_DEPTH) {
        revise_object(revision, depth);
    } else if (first == '[' && depth < JSON_MAX_DEPTH) {
        for (scanner_open_array(scanner); scanner_element(scanner);)
            revise_value(revision, depth + 1);
    } else if (!skip_non_finite(&scanner->cursor)) {
        scanner_skip(scanner, &revision->scratch);
    }
}

static int revise_text(struct revision *revision, ztfs_storage *content, ztfs_error *error)
{
    if (content->size > CONFIG_MAX)
        return fail(error, EINVAL, "it is over the limit of 16 MiB");
    AUTO_FREE uint8_t *bytes = malloc(content->size + 1);
    if (!bytes)
        return fail_memory(error);
    if (storage_read_verified(content, bytes, 0, content->size, error))
        return -1;
    ztfs_bytes text = without_bom((ztfs_bytes){bytes, content->size});
    revision->scanner = scanner_over(text, 0, text.size);
    revise_value(revision, 0);
    scanner_end(&revision->scanner);
    if (scanner_check(&revision->scanner, error))
        return -1;
    copy_up_to(revision, text.size);
    return revision->out.failed || revision->report.failed ? fail_memory(error) : 0;
}

static bool any_layer_speaks(const ztfs_model *view)
{
    while (view && !view->config_changes)
        view = view->parent;
    return view != NULL;
}

static int revise(ztfs_storage **content, struct revision *revision, ztfs_error *error)
{
    ztfs_model *view = revision->view;
    if (revision->old_tokens == 0 && !revision->dtype && !any_layer_speaks(view))
        return 0;
    if (revise_text(revision, *content, error)) {
        ztfs_error cause = *error;
        revision->resized = false;
        return cause.code != EINVAL
                   ? -1
                   : model_note(view, error, CONFIG_NAME " stays as it is, and may not fit: %s",
                                cause.message);
    }
    if (revision->report.size == 0)
        return 0;
    if (!(*content = storage_memory(view, buffer_bytes(&revision->out), error)))
        return -1;
    return model_note(view, error, "in " CONFIG_NAME "%s", (const char *)revision->report.data);
}

int view_revise_config(ztfs_storage **content, ztfs_model *view, ztfs_error *error)
{
    struct revision revision = {.view = view};
    study_tensors(&revision);
    int result = revise(content, &revision, error) || note_other_shapes(&revision, error) ? -1 : 0;
    buffer_free(&revision.out);
    buffer_free(&revision.scratch);
    buffer_free(&revision.report);
    return result;
}
