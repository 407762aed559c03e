/* imatrix=PATH: an importance matrix, by which quant= weights its encoders. */
#include "imatrix.h"

#include "encoding/cbor.h"
#include "io/names.h"
#include "remote/remote.h"
#include "source/source.h"

#include <math.h>

#define SUMS ".in_sum2" /* follows the name of a weight */
#define ENTRIES_MAX 100000
#define TEXT_MAX 4096 /* bytes of the name of a weight or of a data set */

/* ---- The old format, which is shown as the GGUF that has replaced it ----------------------- */

/* It has no signature, so a file of another kind must fail at one of these numbers. */
static int take_number(uint32_t *out, struct cursor *cursor, uint32_t least, uint32_t most,
                       const char *what, ztfs_error *error)
{
    *out = cursor_u32(cursor);
    if (cursor_check(cursor, error))
        return -1;
    if (*out < least || *out > most)
        return fail(error, EINVAL,
                    "not an importance matrix: %s is %" PRIu32 ", and must be from %" PRIu32
                    " to %" PRIu32,
                    what, *out, least, most);
    return 0;
}

static int add_old_entry(ztfs_model *model, struct file *file, struct cursor *cursor,
                         ztfs_error *error)
{
    uint32_t length, values;
    if (take_number(&length, cursor, 1, TEXT_MAX, "the length of a name", error))
        return -1;
    ztfs_bytes weight = cursor_take(cursor, length);
    cursor_skip(cursor, sizeof(uint32_t)); /* the count */
    if (take_number(&values, cursor, 1, INT32_MAX, "a number of values", error))
        return -1;
    ztfs_storage *sums = storage_raw(model, file, cursor->position, values * sizeof(float), error);
    if (!sums)
        return -1;
    cursor_skip(cursor, sums->size);

    char name[TEXT_MAX + sizeof SUMS];
    memcpy(name, weight.data, length);
    memcpy(name + length, SUMS, sizeof SUMS);
    struct tensor tensor = {.name = {(const uint8_t *)name, length + strlen(SUMS)},
                            .shape = &(uint64_t){values},
                            .rank = 1,
                            .dtype = ZTFS_F32,
                            .storage = sums};
    return model_add_tensor(model, &tensor, error);
}

static int parse_old(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct cursor cursor = file_cursor(file);
    uint32_t entries, chunks, length;
    if (take_number(&entries, &cursor, 1, ENTRIES_MAX, "the number of entries", error))
        return -1;
    for (uint32_t i = 0; i < entries; i++)
        if (add_old_entry(model, file, &cursor, error))
            return -1;
    if (cursor_left(&cursor) == 0) /* the oldest files end here */
        return 0;

    if (take_number(&chunks, &cursor, 0, INT32_MAX, "the number of chunks", error) ||
        take_number(&length, &cursor, 0, TEXT_MAX, "the length of the data set's name", error))
        return -1;
    struct buffer *keys = &model->builder->attribute_entries;
    cbor_put_string(keys, "imatrix.chunk_count");
    cbor_put_uint(keys, chunks);
    cbor_put_string(keys, "imatrix.datasets");
    cbor_put_array(keys, 1);
    cbor_put_text(keys, cursor_take(&cursor, length));
    return cursor_check(&cursor, error);
}

/* ---- Either format ------------------------------------------------------------------------- */

static int check_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    (void)context;
    for (size_t at = 0; at < piece.size; at += sizeof(float)) {
        float sum;
        memcpy(&sum, piece.data + at, sizeof sum);
        if (!isfinite(sum) || sum < 0)
            return fail(error, EINVAL, "it holds %g, which is no sum of squares",
                        isnan(sum) ? NAN : sum);
    }
    return 0;
}

static uint64_t count_entries(const ztfs_model *imatrix)
{
    uint64_t count = 0;
    for (size_t i = 0; i < imatrix->info.object_count; i++)
        count += text_ends_with(imatrix->info.objects[i]->name, SUMS);
    return count;
}

static int check_sums(const ztfs_model *imatrix, ztfs_error *error)
{
    if (count_entries(imatrix) == 0)
        return fail(error, EINVAL, "not an importance matrix: no tensor's name ends in " SUMS);
    for (size_t i = 0; i < imatrix->info.object_count; i++) {
        const ztfs_object *sums = imatrix->info.objects[i];
        if (!text_ends_with(sums->name, SUMS))
            continue;
        if (codec_of(sums) != codec_named("f32"))
            return fail(error, EINVAL, "'%.200s' must be f32", sums->name);
        if (storage_scan(sums->parts->storage, check_piece, NULL, error))
            return fail_within(error, "'%.200s'", sums->name);
    }
    return 0;
}

static int load(ztfs_model *imatrix, const char *path, ztfs_error *error)
{
    struct file *file;
    if (store_reach(&imatrix->store, &path, &imatrix->options.remote, error) ||
        file_open(&file, imatrix->store, path, error) || model_add_file(imatrix, file, error))
        return -1;
    imatrix->info.entry = file->path;
    bool is_gguf = file_starts_with(file, "GGUF");
    if (is_gguf && source_parse_file(imatrix, file, error))
        return -1;
    if ((is_gguf || parse_old(imatrix, file, error) == 0) && model_finish(imatrix, error) == 0 &&
        check_sums(imatrix, error) == 0)
        return 0;
    /* Each of these is the better explanation, if it applies. */
    if (!is_gguf)
        (void)refuse_mishap(file, error);
    return file_check(file, error) ? -1 : fail_within(error, "%s", file->path);
}

const ztfs_model *imatrix_open(ztfs_model *model, const struct planned_step *given,
                               ztfs_error *error)
{
    ztfs_model *imatrix = model_new(&model->options, model->pool.cache, error);
    if (!imatrix)
        return NULL;
    if (load(imatrix, given->input, error)) {
        ztfs_close(imatrix);
        return NULL;
    }
    return model_add_input(model, imatrix, error) ? NULL : imatrix;
}

int imatrix_find(struct encoding_hints *hints, const ztfs_model *imatrix, const ztfs_object *matrix,
                 ztfs_error *error)
{
    AUTO_FREE char *name = text_format("%s" SUMS, matrix->name);
    if (!name)
        return fail_memory(error);
    const ztfs_object *sums = ztfs_find(imatrix, name);
    if (!sums || elements_of(matrix) == 0)
        return 0;
    uint64_t rows = matrix->shape[matrix->rank - 2], wanted = elements_of(matrix) / rows;
    if (elements_of(sums) == wanted) {
        hints->importance = sums->parts->storage;
        hints->rows = rows;
        hints->columns = matrix->shape[matrix->rank - 1];
        return 0;
    }
    /* Old files have an entry of the wrong size for it, which llama-quantize forgives too. */
    if (text_ends_with(matrix->name, "token_embd.weight"))
        return 0;
    return fail(error, EINVAL,
                "%s is for another model: it has %" PRIu64 " values for '%.200s', which needs "
                "%" PRIu64,
                imatrix->info.entry, elements_of(sums), matrix->name, wanted);
}

void imatrix_put_keys(struct buffer *entries, const ztfs_model *imatrix)
{
    /* The folder would tell whoever gets the model about this machine. */
    cbor_put_string(entries, "quantize.imatrix.file");
    cbor_put_string(entries, path_name(imatrix->info.entry));
    cbor_put_string(entries, "quantize.imatrix.entries_count");
    cbor_put_uint(entries, count_entries(imatrix));

    ztfs_bytes dataset;
    struct cbor_items datasets = cbor_items(cbor_get(imatrix->info.attributes, "imatrix.datasets"));
    if (cbor_next(&datasets, &dataset) && cbor_kind(dataset) == CBOR_TEXT) {
        cbor_put_string(entries, "quantize.imatrix.dataset");
        cbor_put_value(entries, dataset);
    }
    uint64_t chunks;
    if (cbor_uint(cbor_get(imatrix->info.attributes, "imatrix.chunk_count"), &chunks) &&
        chunks <= UINT32_MAX) {
        cbor_put_string(entries, "quantize.imatrix.chunks_count");
        cbor_put_uint(entries, chunks);
    }
}

/* quant= finds the file in the plan, so this step may stand on either side of it. */
static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    if (!step_find(model, "quant"))
        return fail(error, EINVAL, "it weights the encoders of quant=, which is not given");
    if (step_before(model, given, "imatrix"))
        return fail(error, EINVAL, "it is given twice; llama-imatrix can combine such files");
    for (size_t i = 0; i < model->parent->info.object_count; i++)
        if (model_add_object(model, model->parent->info.objects[i], error))
            return -1;
    return 0;
}

DEFINE_STEP(.name = "imatrix", .argument = "PATH",
            .help = "weight quant= by an importance matrix of llama-imatrix", .reads_input = true,
            .apply = apply)
