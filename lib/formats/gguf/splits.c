/* A GGUF model as a whole: one file, or the first split and those that its name leads to. */
#include "formats/format.h"
#include "gguf.h"
#include "io/names.h"

/* The keys of a later split describe that file, not the model. */
static int read_later_header(struct gguf_header *header, ztfs_model *model, struct file *file,
                             ztfs_error *error)
{
    AUTO_BUFFER struct buffer keys = {0};
    return gguf_read_header(header, &keys, model, file, error);
}

int gguf_find_first_split(char **first, ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct split_name split;
    if (!split_name_parse(&split, file->path) || split.number == 1)
        return 0;
    struct gguf_header header;
    if (read_later_header(&header, model, file, error) < 0)
        return -1;
    if (header.split_count <= 1)
        return 0;
    *first = split_name_renumber(file->path, &split, 1);
    return *first ? 0 : fail_memory(error);
}

/* Adds the split's tensors to `*tensor_count`. */
static int read_later_split(uint64_t *tensor_count, ztfs_model *model, struct file *file,
                            unsigned number, unsigned count, ztfs_error *error)
{
    struct gguf_header header;
    if (refuse_mishap(file, error) < 0 || read_later_header(&header, model, file, error) < 0)
        return -1;
    if (header.split_number != number - 1 || header.split_count != count)
        return fail(error, EINVAL, "its header says split %" PRIu64 " of %" PRIu64 ", not %u of %u",
                    header.split_number + 1, header.split_count, number, count);
    *tensor_count += header.tensor_count;
    return gguf_read_tensors(&header, model, error);
}

static int read_later_splits(const struct gguf_header *first, ztfs_model *model, ztfs_error *error)
{
    const char *name = path_name(first->file->path);
    struct split_name split;
    if (model->lone)
        return fail(error, EINVAL, "one split of a model, which needs sibling files");
    if (first->split_number != 0 || !split_name_parse(&split, name) || split.number != 1 ||
        split.count != first->split_count)
        return fail(error, EINVAL,
                    "split %" PRIu64 " of %" PRIu64 ", whose name must end in -%05" PRIu64
                    "-of-%05" PRIu64 ".gguf for the others to be found",
                    first->split_number + 1, first->split_count, first->split_number + 1,
                    first->split_count);

    for (unsigned number = 2; first->file->store && number <= split.count; number++) {
        AUTO_FREE char *sibling = split_name_renumber(name, &split, number);
        if (sibling)
            file_expect_sibling(first->file, sibling);
    }
    uint64_t tensor_count = first->tensor_count;
    for (unsigned number = 2; number <= split.count; number++) {
        AUTO_FREE char *sibling = split_name_renumber(name, &split, number);
        if (!sibling)
            return fail_memory(error);
        struct file *file = model_open_sibling(model, first->file, bytes_of(sibling), error);
        if (!file)
            return -1;
        if (read_later_split(&tensor_count, model, file, number, split.count, error) < 0)
            return fail_within(error, "%s", sibling);
    }
    if (first->split_tensors && first->split_tensors != tensor_count)
        return fail(error, EINVAL,
                    "its splits hold %" PRIu64 " tensors, but split.tensors.count is %" PRIu64,
                    tensor_count, first->split_tensors);
    return 0;
}

int gguf_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct gguf_header header;
    if (gguf_read_header(&header, &model->builder->attribute_entries, model, file, error) < 0 ||
        gguf_read_tensors(&header, model, error) < 0)
        return -1;
    return header.split_count > 1 ? read_later_splits(&header, model, error) : 0;
}
