/*
 * Given a finished file's tensor and its description: where do the bytes of each part come from,
 * and do they fit? Staged bytes that do not fit are refused. Committed bytes that do not fit are
 * not the ones that were meant, so the sidecar waits.
 */
#include "../tree/path.h"
#include "tensor.h"

/* Where one part's bytes come from. */
struct part_source {
    struct item *file;          /* a finished file, or else */
    const ztfs_part *part;      /* committed bytes, */
    const ztfs_object *adopted; /* which may be those of a bare tensor in the object's directory */
    file_name spool_name;
};

#define wait_for(error, ...) (ztfs_error_set(error, EAGAIN, "waiting for " __VA_ARGS__), WAITING)

/* ---- Where the bytes come from ------------------------------------------------------------- */

static bool fits(const ztfs_part *wanted, uint64_t size)
{
    return wanted->nbytes == ZTFS_SIZE_UNSTATED || wanted->nbytes == size;
}

/* The part of the same role in a committed object, if it can stand for `wanted`. */
static const ztfs_part *reusable_part(const struct staged_tensor *tensor, const ztfs_object *object,
                                      const ztfs_part *wanted)
{
    const ztfs_part *part = object ? ztfs_object_part(object, wanted->role) : NULL;
    if (!part || !fits(wanted, part->nbytes))
        return NULL;
    bool may_retype = object_is_bare(object) || (tensor->sidecar && tensor->sidecar->retype);
    return may_retype || parts_agree_in_type(part, wanted) ? part : NULL;
}

static int find_committed(struct part_source *source, struct batch *batch,
                          const struct staged_tensor *tensor, const ztfs_part *wanted,
                          const char *path, ztfs_error *error)
{
    const ztfs_object *bare = NULL;
    if (tensor_has_parts(tensor) &&
        object_at(&bare, batch->staging->volume, batch->model, path, error) != 0)
        return -1;
    if (bare && object_is_bare(bare) && fits(wanted, bare->parts[0].nbytes)) {
        *source = (struct part_source){.part = bare->parts, .adopted = bare};
        return 0;
    }

    /* After a sidecar that had to wait, the parts arrive one by one: do not mix in old ones. */
    if (!tensor->sidecar || batch->is_held || tensor->trigger == tensor->sidecar_file.member) {
        source->part = reusable_part(tensor, tensor_origin(tensor), wanted);
        if (!source->part)
            source->part = reusable_part(tensor, tensor->existing, wanted);
    }
    if (source->part)
        return 0;
    const ztfs_part *old =
        tensor->existing ? ztfs_object_part(tensor->existing, wanted->role) : NULL;
    if (old && fits(wanted, old->nbytes) && !parts_agree_in_type(old, wanted))
        return wait_for(error, "%s; to change the type of its present bytes, add \"retype\": true",
                        path);
    return wait_for(error, "%s", path);
}

static void explain_misfit(const struct staged_tensor *tensor, const ztfs_part *wanted,
                           const char *path, uint64_t size, ztfs_error *error)
{
    if (tensor->sidecar)
        ztfs_error_set(error, EINVAL,
                       "%s has %" PRIu64 " bytes, but %s" SIDECAR_SUFFIX " describes %" PRIu64,
                       path, size, tensor->path, wanted->nbytes);
    else
        ztfs_error_set(error, EINVAL,
                       "%s has %" PRIu64 " bytes, but the one in the model has %" PRIu64
                       "; to change its size, write a %s" SIDECAR_SUFFIX " that fits",
                       path, size, wanted->nbytes, tensor->path);
}

static int find_source(struct part_source *source, struct batch *batch,
                       const struct staged_tensor *tensor, const ztfs_part *wanted,
                       ztfs_error *error)
{
    struct staged staged = tensor->body;
    char escaped[PATH_COMPONENT_MAX + 1];
    const char *role = "";
    if (tensor_has_parts(tensor)) {
        if (staged.state == STATE_CLOSED)
            return fail(error, EINVAL, "it is a file, but an object with parts is a directory");
        staged = tensor_part(tensor, batch, wanted->role);
        path_escape(escaped, wanted->role, 0);
        role = path_is_ordinary(wanted->role) ? wanted->role : escaped;
    }
    AUTO_FREE char *path = text_format("%s%s%s", tensor->path, *role ? "/" : "", role);
    if (!path)
        return fail_memory(error);

    if (staged.state == STATE_WRITING)
        return wait_for(error, "%s to be closed", path);
    if (staged.state == STATE_INTERRUPTED)
        return wait_for(error, "%s, which was interrupted", path);
    if (staged.state == STATE_IMPLIED)
        return find_committed(source, batch, tensor, wanted, path, error);
    if (!fits(wanted, staged.member->size)) {
        explain_misfit(tensor, wanted, path, staged.member->size, error);
        return -1;
    }
    source->file = staged.member;
    return 0;
}

/* A part that does not fit is refused even while another is missing. */
static int find_sources(struct part_source *sources, struct batch *batch,
                        const struct staged_tensor *tensor, const ztfs_object *description,
                        ztfs_error *error)
{
    int result = 0;
    for (size_t i = 0; i < description->part_count && result >= 0; i++) {
        ztfs_error problem;
        int found = find_source(&sources[i], batch, tensor, &description->parts[i], &problem);
        if (found < 0 || (found == WAITING && result == 0)) {
            *error = problem;
            result = found;
        }
    }
    return result;
}

/* ---- The change ---------------------------------------------------------------------------- */

static ztfs_input input_of(struct batch *batch, struct part_source *source)
{
    const ztfs_part *part = source->file ? source->file->origin.part : source->part;
    if (part)
        return (ztfs_input){.part = part, .fd = -1};
    source->spool_name = file_name_of(source->file->file);
    return (ztfs_input){.fd = spool_directory(batch->staging->spool),
                        .path = source->spool_name.text};
}

static bool same_description(const ztfs_object *a, const ztfs_object *b)
{
    ztfs_buffer left = {0}, right = {0};
    ztfs_error ignored;
    bool same = ztfs_describe(&left, a, &ignored) == 0 && ztfs_describe(&right, b, &ignored) == 0 &&
                left.size == right.size && memcmp(left.data, right.data, left.size) == 0;
    free(left.data);
    free(right.data);
    return same;
}

/* True of a sidecar that only repeats what the model says. */
static bool changes_nothing(const ztfs_object *existing, const ztfs_object *object,
                            const ztfs_input *inputs, const ztfs_encoding *encoding)
{
    if (!existing || existing->part_count != object->part_count)
        return false;
    for (size_t i = 0; i < object->part_count; i++)
        if (inputs[i].part != &existing->parts[i])
            return false;
    ztfs_encoding present = object_encoding(existing);
    return present.zstd == encoding->zstd && present.digest == encoding->digest &&
           same_description(existing, object);
}

static int consume_all(struct batch *batch, const struct staged_tensor *tensor,
                       const struct part_source *sources, size_t count, ztfs_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (sources[i].file && batch_consume(batch, sources[i].file, EVENT_COMMIT, error) != 0)
            return -1;
        if (sources[i].adopted && batch_drop(batch, sources[i].adopted->name, error) != 0)
            return -1;
    }
    if (tensor_has_parts(tensor) && staged_is_directory(tensor->body) &&
        batch_consume(batch, tensor->body.member, EVENT_COMMIT, error) != 0)
        return -1;
    return tensor->sidecar ? batch_consume(batch, tensor->sidecar_file.member, EVENT_COMMIT, error)
                           : 0;
}

static int plan_described(struct batch *batch, const struct staged_tensor *tensor,
                          const ztfs_object *description, ztfs_error *error)
{
    size_t count = description->part_count;
    AUTO_FREE struct part_source *sources = calloc(count, sizeof *sources);
    AUTO_FREE ztfs_part *parts = calloc(count, sizeof *parts);
    AUTO_FREE ztfs_input *inputs = calloc(count, sizeof *inputs);
    if (!sources || !parts || !inputs)
        return fail_memory(error);
    int found = find_sources(sources, batch, tensor, description, error);
    if (found != 0)
        return found;

    bool any_staged = false;
    for (size_t i = 0; i < count; i++) {
        const ztfs_part *wanted = &description->parts[i];
        uint64_t size = sources[i].file ? sources[i].file->size : sources[i].part->nbytes;
        parts[i] = (ztfs_part){wanted->role, wanted->dtype, wanted->type, .nbytes = size};
        inputs[i] = input_of(batch, &sources[i]);
        any_staged |= sources[i].file != NULL;
    }
    ztfs_object object = *description;
    object.name = tensor->name;
    object.parts = parts;
    if (ztfs_validate(&object, error) != 0) {
        if (any_staged || error->code != EINVAL)
            return -1;
        ztfs_error_prefix(error, "waiting for bytes that fit");
        error->code = EAGAIN;
        return WAITING;
    }

    ztfs_encoding encoding = tensor_encoding(tensor);
    int result = !any_staged && changes_nothing(tensor->existing, &object, inputs, &encoding)
                     ? batch_affirm(batch, tensor->name, error)
                     : batch_add(batch, &object, inputs, &encoding, error);
    return result == 0 ? consume_all(batch, tensor, sources, count, error) : -1;
}

/* Leaves the file without an outcome unless it has the name of one of the model's other files. */
static int plan_side_file(struct batch *batch, struct item *file, const char *path,
                          ztfs_error *error)
{
    bool is_file;
    if (ztfs_names_file(&is_file, batch->model, path, error) != 0)
        return -1;
    if (!is_file)
        return 0;
    file_name copy = file_name_of(file->file);
    ztfs_input input = {.fd = spool_directory(batch->staging->spool), .path = copy.text};
    if (batch_put_file(batch, path, &input, file->size, error) != 0)
        return -1;
    return batch_consume(batch, file, EVENT_COMMIT, error);
}

static int plan_undescribed(struct batch *batch, const struct staged_tensor *tensor,
                            ztfs_error *error)
{
    struct item *file = tensor->trigger;
    int result = tensor->existing ? 0 : plan_side_file(batch, file, tensor->name, error);
    if (result == 0 && !tensor->existing && file->outcome == EVENT_NONE)
        result = plan_import(batch, file, tensor->name, error);
    if (result != 0 || file->outcome != EVENT_NONE)
        return result;
    const ztfs_part part = {.role = "data", .dtype = ZTFS_U8, .nbytes = file->size};
    const ztfs_object bare = {
        .layout = "dense", .shape = &part.nbytes, .rank = 1, .parts = &part, .part_count = 1};
    return plan_described(batch, tensor, &bare, error);
}

static int plan_tensor(struct batch *batch, const struct staged_tensor *tensor, ztfs_error *error)
{
    if (tensor->sidecar_file.state == STATE_WRITING)
        return wait_for(error, "%s" SIDECAR_SUFFIX " to be closed", tensor->path);
    if (tensor->sidecar_file.state == STATE_INTERRUPTED)
        return fail(error, EBUSY, "its sidecar was interrupted; touch, rewrite or remove that");
    if (!tensor->name && tensor->sidecar)
        return fail(error, EINVAL, "the path is a shortened one, so its sidecar needs a \"name\"");
    if (!tensor->name)
        return wait_for(error,
                        "%s" SIDECAR_SUFFIX ", since a shortened path does not tell the name",
                        tensor->path);
    const ztfs_object *description = tensor_description(tensor);
    return description ? plan_described(batch, tensor, description, error)
                       : plan_undescribed(batch, tensor, error);
}

/* Tells the status what is waited for, and lookups what a sidecar is going to describe. */
static void postpone(struct batch *batch, const struct staged_tensor *tensor,
                     const ztfs_error *cause)
{
    /* Any other code than EAGAIN marks a file that is not whole, which `sync` must not pass. */
    enum event event = cause->code == EAGAIN ? EVENT_WAIT : EVENT_REFUSE;
    lock(batch->staging);
    state_note(batch->staging, tensor->trigger, event, cause);
    if (tensor->sidecar) {
        struct item *sidecar = tensor->sidecar_file.member;
        state_note(batch->staging, sidecar, event, cause);
        sidecar->awaits = object_is_file(&tensor->sidecar->object) ? S_IFREG : S_IFDIR;
    }
    unlock(batch->staging);
}

/* ---- The file ------------------------------------------------------------------------------ */

static int plan_attributes(struct batch *batch, struct item *file, ztfs_error *error)
{
    ztfs_bytes text;
    ztfs_buffer map = {0};
    int result = -1;
    if (batch_text(&text, batch, file, error) == 0 &&
        ztfs_attributes_parse(&map, text, error) == 0 &&
        batch_merge_attributes(batch, (ztfs_bytes){map.data, map.size}, error) == 0)
        result = batch_consume(batch, file, EVENT_COMMIT, error);
    free(map.data);
    return result == 0 ? 0 : fail_within(error, "staging/" ATTRIBUTES_NAME);
}

int plan_file(struct batch *batch, struct item *file, ztfs_error *error)
{
    if (strcmp(file->name, ATTRIBUTES_NAME) == 0)
        return plan_attributes(batch, file, error);
    struct staged_tensor tensor = {.trigger = file};
    int result = tensor_find(&tensor, batch, error);
    if (result == 0) {
        result = plan_tensor(batch, &tensor, error);
        if (result == WAITING)
            postpone(batch, &tensor, error);
        else if (result != 0)
            ztfs_error_prefix(error, "staging/%s", tensor.path);
    }
    tensor_free(&tensor);
    return result < 0 ? -1 : 0;
}
