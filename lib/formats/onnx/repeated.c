/*
 * A repeated field may occur any number of times, among other fields. Each occurrence is a run of
 * values: one value, or many "packed" into a string. Floats in a single run are raw bytes. All else
 * must be walked, since varints differ in length, so the walk at mount that counts the values
 * leaves restart points, and a read starts from the nearest.
 */
#include "repeated.h"

/* Restart points then cost under 0.4% of the file, and a read passes over a few KiB at most. */
#define VALUES_PER_RESTART 4096

/* Counting leaves no more of the file mapped than this. */
#define SCAN_WINDOW (16 * MIB)

/* A place in the message: before a value, or at the end of a run. */
struct restart {
    uint64_t position, run_end;
};

struct repeated {
    ztfs_storage base; /* `inner` is the message */
    struct repeated_field field;
    const struct restart *restarts; /* from value VALUES_PER_RESTART on */
};

struct repeated_walk {
    struct cursor run; /* over the message, as far as the current run goes */
    struct cursor message;
    struct repeated_field field;
};

static size_t fixed_size(const struct repeated_walk *walk)
{
    return walk->field.type == WIRE_FIXED32 ? 4 : 8;
}

static bool is_whole_run(const struct repeated_walk *walk, const struct field *field)
{
    if (field->type != WIRE_BYTES)
        return field->type == walk->field.type;
    if (walk->field.type == WIRE_VARINT) {
        struct cursor last = walk->run;
        cursor_seek(&last, last.size - 1);
        return cursor_u8(&last) < 0x80;
    }
    return field->value.size % fixed_size(walk) == 0;
}

/* Whether another value follows, in this run or a later one. */
static bool find_value(struct repeated_walk *walk)
{
    if (walk->run.failed || cursor_left(&walk->run) > 0)
        return !walk->run.failed;
    struct cursor fields = walk->message;
    cursor_seek(&fields, walk->run.size);
    for (struct field field; next_field(&fields, &field);)
        if (field.number == walk->field.number && field.value.size > 0) {
            walk->run.position = fields.position - field.value.size;
            walk->run.size = fields.position;
            walk->run.failed = !is_whole_run(walk, &field);
            return !walk->run.failed;
        }
    walk->run.failed = fields.failed;
    return false;
}

/* Counts the bytes that end a varint, a word at a time. It may stop within one, but not past
 * `most`. */
static uint64_t pass_varints(struct cursor *run, uint64_t most)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t passed = 0, at = run->position, word;
    /* Each takes a byte at least, so all of these are needed. */
    uint64_t end = at + min_u64(most, cursor_left(run));
    if (!cursor_reach(run, end - at))
        return 0;
    for (; end - at >= sizeof word; at += sizeof word) {
        memcpy(&word, run->data + at, sizeof word);
        passed += (~word >> 7 & ones) * ones >> 56;
    }
    while (at < end)
        passed += run->data[at++] < 0x80;
    run->position = at;
    return passed;
}

/* Returns how many there were. */
static uint64_t pass_values(struct repeated_walk *walk, uint64_t most)
{
    uint64_t passed = 0;
    while (passed < most && find_value(walk)) {
        if (walk->field.type == WIRE_VARINT) {
            passed += pass_varints(&walk->run, most - passed);
            continue;
        }
        uint64_t count = min_u64(most - passed, cursor_left(&walk->run) / fixed_size(walk));
        cursor_skip(&walk->run, count * fixed_size(walk));
        passed += count;
    }
    return passed;
}

static uint64_t take_value(struct repeated_walk *walk)
{
    if (!find_value(walk))
        walk->run.failed = true;
    uint64_t value = walk->field.type == WIRE_VARINT ? cursor_varint(&walk->run)
                                                     : cursor_uint(&walk->run, fixed_size(walk));
    return walk->field.as_bool ? value != 0 : value;
}

static struct repeated_walk walk_from(struct cursor message, struct repeated_field field,
                                      struct restart place)
{
    struct repeated_walk walk = {message, message, field};
    walk.run.position = place.position;
    walk.run.size = place.run_end;
    return walk;
}

static int read_values(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    const struct repeated *repeated = (const struct repeated *)storage;
    size_t width = repeated->field.width;
    uint64_t first = offset / width, restart = first / VALUES_PER_RESTART;
    struct restart from = restart > 0 ? repeated->restarts[restart - 1] : (struct restart){0};
    uint64_t after = divide_up(offset + length, width * VALUES_PER_RESTART);
    uint64_t until = after <= storage->size / width / VALUES_PER_RESTART
                         ? repeated->restarts[after - 1].position
                         : storage->inner->size;
    const uint8_t *bytes =
        storage_range(storage->inner, from.position, until - from.position, error);
    if (!bytes)
        return -1;
    /* Beyond that, the walk sees only the last byte of a run, which the count has made present. */
    struct cursor message = cursor_over((ztfs_bytes){bytes - from.position, storage->inner->size});
    struct repeated_walk walk = walk_from(message, repeated->field, from);
    pass_values(&walk, first % VALUES_PER_RESTART);

    uint8_t *next = out, *end = next + length;
    for (size_t byte = offset % width; next < end && !walk.run.failed; byte = 0) {
        uint64_t value = take_value(&walk);
        for (; byte < width && next < end; byte++)
            *next++ = value >> 8 * byte;
    }
    return walk.run.failed ? fail(error, EIO, "malformed protobuf in a tensor's values") : 0;
}

static bool same_field(const ztfs_storage *left, const ztfs_storage *right)
{
    struct repeated_field a = ((const struct repeated *)left)->field;
    struct repeated_field b = ((const struct repeated *)right)->field;
    return a.number == b.number && a.type == b.type && a.width == b.width && a.as_bool == b.as_bool;
}

static const struct storage_ops repeated_ops = {
    .encoding = "varints", .read = read_values, .same = same_field};

static uint64_t count_values(struct repeated_walk *walk, struct buffer *restarts,
                             ztfs_storage *message)
{
    uint64_t count = 0, evicted = 0;
    for (;;) {
        uint64_t passed = pass_values(walk, VALUES_PER_RESTART);
        count += passed;
        if (passed < VALUES_PER_RESTART)
            return count;
        struct restart place = {walk->run.position, walk->run.size};
        buffer_put(restarts, &place, sizeof place);
        if (place.position - evicted >= SCAN_WINDOW) {
            storage_advise(message, evicted, place.position - evicted, ZTFS_EVICT_MAP);
            evicted = place.position;
        }
    }
}

/* Empty unless the values lie in the file as they will be read. */
static ztfs_bytes sole_fixed_run(struct cursor message, struct repeated_field field)
{
    struct repeated_walk walk = walk_from(message, field, (struct restart){0});
    if (field.type == WIRE_VARINT || !find_value(&walk))
        return (ztfs_bytes){0};
    ztfs_bytes run = cursor_skip(&walk.run, cursor_left(&walk.run));
    return find_value(&walk) || walk.run.failed ? (ztfs_bytes){0} : run;
}

ztfs_storage *storage_repeated(ztfs_model *model, struct file *file, ztfs_bytes message,
                               struct repeated_field field, ztfs_error *error)
{
    struct cursor fields = file_cursor_over(file, message);
    ztfs_bytes run = sole_fixed_run(fields, field);
    if (run.size > 0)
        return storage_raw(model, file, file_offset_of(file, run), run.size, error);

    ztfs_storage *inner =
        storage_raw(model, file, file_offset_of(file, message), message.size, error);
    if (!inner)
        return NULL;
    AUTO_BUFFER struct buffer restarts = {0};
    struct repeated_walk walk = walk_from(fields, field, (struct restart){0});
    uint64_t count = count_values(&walk, &restarts, inner);
    if (check_message(&walk.run, "its values", error) != 0)
        return NULL;

    struct repeated *repeated =
        storage_new(model, sizeof *repeated, &repeated_ops, inner, count * field.width, error);
    if (!repeated)
        return NULL;
    repeated->field = field;
    if (count < VALUES_PER_RESTART)
        return &repeated->base;
    struct restart *places = restarts.failed ? NULL : model_alloc(model, 1, restarts.size);
    if (!places) {
        ztfs_error_set(error, ENOMEM, "out of memory");
        return NULL;
    }
    repeated->restarts = memcpy(places, restarts.data, restarts.size);
    return &repeated->base;
}
