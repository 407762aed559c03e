/* slice=GLOB[INDEX]: indexes the tensors that match, as NumPy does with integers and ranges. */
#include "step.h"

#include <ctype.h>

/* What the index says of one axis. */
struct index_term {
    enum { ONE, RANGE, ELLIPSIS } kind;
    bool has_start, has_stop;
    int64_t start, stop, step;
};

struct index {
    struct index_term terms[ZTFS_MAX_RANK + 1];
    size_t count, ellipses;
};

/* An index applied to one tensor, with an entry for each of its axes. */
struct cut {
    const ztfs_object *object;
    uint64_t first[ZTFS_MAX_RANK], count[ZTFS_MAX_RANK], step[ZTFS_MAX_RANK];
    uint64_t shape[ZTFS_MAX_RANK]; /* of the result, which lacks the axes that an integer took */
    size_t rank;
};

/* ---- Parsing ------------------------------------------------------------------------------- */

static bool take(const char **text, const char *token)
{
    *text += strspn(*text, " ");
    bool found = bytes_start_with(bytes_of(*text), token);
    *text += found ? strlen(token) : 0;
    return found;
}

/* One that is too large saturates, which is as good in a range and out of bounds alone. */
static bool take_integer(const char **text, int64_t *out)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)(*text)[**text == '-']))
        return false;
    char *end;
    *out = strtoll(*text, &end, 10);
    *text = end;
    return true;
}

static bool take_term(const char **text, struct index_term *term)
{
    *term = (struct index_term){.kind = ELLIPSIS, .step = 1};
    if (take(text, "..."))
        return true;
    term->has_start = take_integer(text, &term->start);
    term->kind = take(text, ":") ? RANGE : ONE;
    if (term->kind == ONE)
        return term->has_start;
    term->has_stop = take_integer(text, &term->stop);
    if (take(text, ":"))
        take_integer(text, &term->step);
    return true;
}

static int parse(void *parsed, const char *value, ztfs_error *error)
{
    struct index *index = parsed;
    const char *text = strrchr(value, '[');
    if (!text || text++ == value)
        return fail(error, EINVAL, "it takes GLOB[INDEX], as in slice=*.weight[0:8]");
    bool valid;
    do {
        struct index_term *term = &index->terms[index->count++];
        valid = take_term(&text, term);
        index->ellipses += term->kind == ELLIPSIS;
        if (term->step <= 0)
            return fail(error, EINVAL, "the step of a range must be positive");
    } while (valid && index->count < COUNT_OF(index->terms) && take(&text, ","));
    if (valid && !*text)
        return fail(error, EINVAL, "the index has no ']'; in -o, write each of its commas as \\,");
    if (!valid || !take(&text, "]") || *text || index->ellipses > 1)
        return fail(error, EINVAL, "the index must be integers, ranges and at most one '...'");
    return 0;
}

/* ---- Cutting ------------------------------------------------------------------------------- */

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* A negative position counts from the end. */
static uint64_t clamp(int64_t position, uint64_t size)
{
    uint64_t distance = min_u64(magnitude(position), size);
    return position < 0 ? size - distance : distance;
}

static int cut_axis(struct cut *cut, size_t axis, const struct index_term *term, ztfs_error *error)
{
    uint64_t size = cut->object->shape[axis];
    uint64_t start = cut->first[axis] = term->has_start ? clamp(term->start, size) : 0;
    uint64_t stop = term->has_stop ? clamp(term->stop, size) : size;
    if (term->kind == ONE && (start == size || magnitude(term->start) > size))
        return fail(error, ERANGE, "%" PRId64 " is out of range for axis %zu, of size %" PRIu64,
                    term->start, axis, size);
    cut->count[axis] =
        term->kind == ONE ? 1 : divide_up(max_u64(stop, start) - start, (uint64_t)term->step);
    cut->step[axis] = cut->count[axis] > 1 ? (uint64_t)term->step : 1;
    if (term->kind != ONE)
        cut->shape[cut->rank++] = cut->count[axis];
    return 0;
}

static int plan_cut(struct cut *cut, const struct index *index, ztfs_error *error)
{
    static const struct index_term all = {.kind = RANGE, .step = 1};
    size_t rank = cut->object->rank, stated = index->count - index->ellipses, axis = 0;
    if (stated > rank)
        return fail(error, ERANGE, "it has %zu axes, and the index has %zu", rank, stated);
    for (const struct index_term *term = index->terms; term < index->terms + index->count; term++)
        for (size_t times = term->kind == ELLIPSIS ? rank - stated : 1; times > 0; times--)
            if (cut_axis(cut, axis++, term, error))
                return -1;
    while (axis < rank)
        if (cut_axis(cut, axis++, &all, error))
            return -1;
    return 0;
}

/* A grain of one element is gathered as such. Blocks are gathered as runs of bytes. */
static ztfs_storage *gather_cut(ztfs_model *model, ztfs_storage *source, struct grain grain,
                                const void *context, ztfs_error *error)
{
    struct cut cut = *(const struct cut *)context;
    size_t rank = cut.object->rank, last = rank - 1;
    uint64_t row = cut.object->shape[last];
    if (grain.elements > 1) {
        if (cut.step[last] != 1 || row % grain.elements || cut.first[last] % grain.elements ||
            cut.count[last] % grain.elements) {
            ztfs_error_set(error, EINVAL,
                           "its rows can be cut only between blocks of %" PRIu64
                           " elements; put dequant= or cast= first",
                           grain.elements);
            return NULL;
        }
        row = row / grain.elements * grain.bytes;
        cut.first[last] = cut.first[last] / grain.elements * grain.bytes;
        cut.count[last] = cut.count[last] / grain.elements * grain.bytes;
    }
    uint64_t strides[ZTFS_MAX_RANK], first = 0, stride = 1;
    for (size_t axis = rank; axis-- > 0;) {
        first += cut.first[axis] * stride;
        strides[axis] = cut.step[axis] * stride;
        stride *= axis == last ? row : cut.object->shape[axis];
    }
    bool reordered;
    return storage_strided(model, source, grain.elements > 1 ? 1 : grain.bytes, first, cut.count,
                           strides, rank, &reordered, error);
}

static int add_slice(ztfs_model *model, const ztfs_object *object, const struct index *index,
                     ztfs_error *error)
{
    struct cut cut = {.object = object};
    if (plan_cut(&cut, index, error))
        return fail_within(error, "'%.200s'", object->name);
    if (object->rank == 0)
        return model_add_object(model, object, error);
    ztfs_object like = *object;
    like.shape = cut.shape;
    like.rank = cut.rank;
    return step_add_rearranged(model, &like, gather_cut, &cut, error);
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    AUTO_FREE char *glob = strndup(given->value, strrchr(given->value, '[') - given->value);
    if (!glob)
        return fail_memory(error);
    const ztfs_info *all = &model->parent->info;
    size_t matches = 0;
    for (size_t i = 0; i < all->object_count; i++) {
        const ztfs_object *object = all->objects[i];
        bool matched = step_matches(glob, object->name);
        matches += matched;
        if (matched ? add_slice(model, object, given->parsed, error)
                    : model_add_object(model, object, error))
            return -1;
    }
    return matches > 0 ? config_follow(model, error)
                       : step_fail_unmatched(model, bytes_of(glob), error);
}

DEFINE_STEP(.name = "slice", .argument = "GLOB[INDEX]",
            .help = "index the tensors that match as NumPy does: [3] or [:\\,16:32]",
            .parse = parse, .parsed_size = sizeof(struct index), .apply = apply)
