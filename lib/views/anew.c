/*
 * Files that a format lays out anew. This chooses the tensors of each file and joins the pieces.
 *
 * Several files either count themselves, as GGUF's splits do, or are named by an index.
 */
#include "view.h"

#define SHARDS_MAX 16384 /* as many as an index may name */

struct view_member {
    const ztfs_object *object;
    size_t file;     /* among the source's, and then among the view's */
    uint64_t offset; /* in the source's file, so that tensors keep their order */
};

struct view_output {
    const char *path;
    struct file *original; /* or NULL */
    size_t count;          /* of its tensors, which follow those of the outputs before it */
};

struct arrangement {
    ztfs_model *view;
    const struct file_layout *layout;
    bool native;    /* the source has this format */
    bool as_source; /* and the view is to be like it */
    struct view_member *members;
    size_t count;
    struct view_output *outputs;
    size_t output_count;
    const char *index; /* its path, or NULL */
    const char *stem;  /* or NULL for the format's own */
};

/* ---- Which tensors, in what order ---------------------------------------------------------- */

/* It takes the place of its namesake, or else of what it was made from, or else the very last. */
static struct view_member place(const ztfs_model *base, const ztfs_object *object)
{
    const ztfs_object *namesake = ztfs_find(base, object->name);
    const ztfs_storage *stored = first_stored(namesake ? namesake : object);
    for (size_t i = 0; stored && i < base->file_count; i++)
        if (base->files[i].file == stored->file)
            return (struct view_member){object, i, stored->offset};
    return (struct view_member){object, base->file_count - 1, UINT64_MAX};
}

/* An empty tensor lies where the one after it starts. */
static int compare_members(const void *left, const void *right)
{
    const struct view_member *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    int order = (a->object->parts->nbytes > 0) - (b->object->parts->nbytes > 0);
    return order ? order : strcmp(a->object->name, b->object->name);
}

static int admit_tensors(struct arrangement *all, ztfs_error *error)
{
    ztfs_model *view = all->view;
    const ztfs_info *info = &view->parent->info;
    const struct file_layout *layout = all->layout;
    struct tally described = {0};
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        const char *obstacle = NULL;
        if (!layout->has_type(object)) {
            if (view_skip(view, object, layout->title, error))
                return -1;
        } else if ((obstacle = layout->obstacle(object))) {
            if (model_skip(view, bytes_of(object->name), error, "%s %s", layout->title, obstacle))
                return -1;
        } else {
            all->members[all->count++] = place(view->stored, object);
            if (is_dense(object) && object->attributes.size > 0)
                tally_add(&described, object->name);
        }
    }
    qsort(all->members, all->count, sizeof *all->members, compare_members);
    return tally_note(&described, view, error, "the attributes of tensors are left out");
}

/* ---- Which files --------------------------------------------------------------------------- */

static const char *name_file(const struct arrangement *all, size_t number, size_t count,
                             const char *suffix)
{
    ztfs_bytes stem = all->stem ? bytes_of(all->stem) : all->layout->stem(&all->view->info);
    AUTO_BUFFER struct buffer name = {0};
    buffer_put(&name, stem.data, stem.size);
    if (count > 1)
        buffer_printf(&name, "-%05zu-of-%05zu", number + 1, count);
    buffer_printf(&name, "%s%s", all->layout->extension, suffix);
    return name.failed ? NULL : model_text(all->view, buffer_bytes(&name));
}

/* A shard that has lost all its tensors is left out, since no index could name it. */
static int keep_files(struct arrangement *all, ztfs_error *error)
{
    const ztfs_model *base = all->view->stored;
    const struct view_member *next = all->members, *end = all->members + all->count;
    for (size_t i = base->indexed; i < base->file_count; i++) {
        struct file *file = base->files[i].file;
        struct view_output output = {.path = view_path_of(all->view, file), .original = file};
        if (!output.path)
            return fail_memory(error);
        for (; next < end && next->file == i; next++)
            output.count++;
        if (output.count > 0 || !base->indexed)
            all->outputs[all->output_count++] = output;
    }
    if (base->indexed && !(all->index = view_path_of(all->view, base->files[0].file)))
        return fail_memory(error);
    return 0;
}

/* A tensor that is larger than a shard gets one to itself. */
static int fill_files(struct arrangement *all, uint64_t shard_size, ztfs_error *error)
{
    const ztfs_model *base = all->view->stored;
    all->outputs[0].original = all->native ? base->files[base->indexed].file : NULL;
    all->output_count = 1;
    uint64_t room = shard_size;
    for (size_t i = 0; i < all->count; i++) {
        uint64_t size = all->members[i].object->parts->nbytes;
        if (shard_size > 0 && i > 0 && size > room) {
            all->output_count++;
            room = shard_size;
        }
        all->outputs[all->output_count - 1].count++;
        room -= min_u64(size, room);
    }
    if (all->output_count > SHARDS_MAX)
        return fail(error, EINVAL, "%zu shards are over the limit of %d; choose a larger size",
                    all->output_count, SHARDS_MAX);
    for (size_t i = 0; i < all->output_count; i++)
        if (!(all->outputs[i].path = name_file(all, i, all->output_count, "")))
            return fail_memory(error);
    if (all->output_count > 1 && all->layout->indexed &&
        !(all->index = name_file(all, 0, 1, ".index.json")))
        return fail_memory(error);
    return 0;
}

/* ---- Joining the pieces -------------------------------------------------------------------- */

static int read_zeros(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *error)
{
    (void)storage, (void)offset, (void)error;
    memset(out, 0, length);
    return 0;
}

static int add_padded(ztfs_storage **pieces, size_t *count, ztfs_model *view, ztfs_storage *piece,
                      uint64_t alignment, ztfs_error *error)
{
    static const struct storage_ops zeros = {.encoding = "inline", .read = read_zeros};
    pieces[(*count)++] = piece;
    if (piece->size % alignment == 0)
        return 0;
    pieces[*count] =
        storage_new(view, sizeof *piece, &zeros, NULL, alignment - piece->size % alignment, error);
    return pieces[(*count)++] ? 0 : -1;
}

static int add_laid_out(const struct file_layout *layout, const char *path, struct file_plan *plan,
                        ztfs_error *error)
{
    ztfs_model *view = plan->view;
    AUTO_FREE ztfs_storage **pieces = calloc(2 * plan->count + 2, sizeof(ztfs_storage *));
    AUTO_BUFFER struct buffer header = {0};
    uint64_t alignment;
    if (!pieces)
        return fail_memory(error);
    if (layout->put_header(&header, &alignment, plan, error) ||
        (plan->original && file_check(plan->original, error)))
        return -1;

    size_t count = 0;
    ztfs_storage *start = storage_memory(view, buffer_bytes(&header), error);
    if (!start || add_padded(pieces, &count, view, start, alignment, error))
        return -1;
    for (size_t i = 0; i < plan->count; i++)
        if (add_padded(pieces, &count, view, plan->tensors[i]->parts->storage, alignment, error))
            return -1;
    return view_add_file(view, path, pieces, count, error);
}

/* Such a shard stays the same file, so that whoever has it need not fetch it again. */
static bool is_untouched(const struct file_plan *plan)
{
    const ztfs_model *base = plan->view->stored;
    if (!bytes_equal(plan->attributes, base->info.attributes) || base->info.skipped_count > 0)
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const ztfs_object *before = ztfs_find(base, plan->tensors[i]->name);
        if (!before || !ztfs_object_unchanged(before, plan->tensors[i]))
            return false;
    }
    size_t held = 0;
    for (size_t i = 0; i < base->info.object_count; i++)
        held += base->info.objects[i]->parts->storage->file == plan->original;
    return held == plan->count;
}

static int add_original(const char *path, const struct file_plan *plan, ztfs_error *error)
{
    ztfs_storage *whole = storage_raw(plan->view, plan->original, 0, plan->original->size, error);
    return whole ? view_add_file(plan->view, path, &whole, 1, error) : -1;
}

static int add_files(const struct arrangement *all, bool kept, ztfs_error *error)
{
    AUTO_FREE const ztfs_object **tensors = calloc(all->count + 1, sizeof(const ztfs_object *));
    AUTO_FREE struct placement *placements = calloc(all->count + 1, sizeof *placements);
    if (!tensors || !placements)
        return fail_memory(error);
    struct file_plan plan = {
        .view = all->view,
        .attributes = all->view->info.attributes,
        .files = all->output_count,
        .model_tensors = all->count,
        .native = all->native,
        .as_source = all->as_source,
    };
    for (size_t done = 0; plan.number < plan.files; plan.number++) {
        const struct view_output *output = &all->outputs[plan.number];
        plan.tensors = tensors + done;
        plan.count = output->count;
        plan.original = output->original;
        for (size_t end = done + output->count; done < end; done++) {
            tensors[done] = all->members[done].object;
            placements[done] = (struct placement){tensors[done], output->path};
        }
        if (kept && all->index && is_untouched(&plan)
                ? add_original(output->path, &plan, error)
                : add_laid_out(all->layout, output->path, &plan, error))
            return -1;
    }
    return all->index ? view_add_index(all->view, all->index, placements, all->count, error) : 0;
}

int view_lay_out(ztfs_model *view, const struct file_layout *layout,
                 const struct view_request *request, ztfs_error *error)
{
    size_t most = view->parent->info.object_count + 1;
    AUTO_FREE struct view_member *members = calloc(most, sizeof *members);
    AUTO_FREE struct view_output *outputs =
        calloc(most + view->stored->file_count, sizeof *outputs);
    if (!members || !outputs)
        return fail_memory(error);
    struct arrangement all = {
        .view = view,
        .layout = layout,
        .native = layout == source_layout(view),
        .as_source = request->view == ZTFS_VIEW_SOURCE,
        .stem = request->stem,
        .members = members,
        .outputs = outputs,
    };
    if (admit_tensors(&all, error))
        return -1;
    bool kept =
        all.as_source && request->shard_size == 0 && (all.count > 0 || !view->stored->indexed);
    if (kept ? keep_files(&all, error) : fill_files(&all, request->shard_size, error))
        return -1;
    return add_files(&all, kept, error);
}
