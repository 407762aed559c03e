/*
 * Where a term goes, and which way round. A module's product has the shape of a loaded tensor, and
 * a stored one may be a part of that, several of them, or its transpose.
 */
#include "changes.h"

#define EXPERTS_MAX 4096 /* in one tensor; each is computed on its own */

/* Only the factors tell the sizes of the parts, so all before it, or all after it, need some. */
static bool find_split_part(struct frame *out, const struct changes *changes,
                            const struct term *term)
{
    uint64_t rows[2] = {0}, counts[2] = {0}; /* before it and after it */
    const struct slot *slot = term->slot;
    for (const struct term *it = change_named(changes, slot->stored)->terms; it; it = it->next) {
        uint64_t outputs = outputs_of(it->module);
        if (it == term) {
            out->loaded_rows = out->row_count = outputs;
        } else {
            rows[it->slot->part > slot->part] += outputs;
            counts[it->slot->part > slot->part]++;
        }
    }
    uint64_t total = rows[0] + out->row_count + rows[1];
    bool has_earlier = counts[0] == slot->part,
         has_later = counts[1] == slot->parts - 1 - slot->part;
    out->first_row = has_earlier ? rows[0] : out->rows - rows[1] - out->row_count;
    return has_earlier && has_later ? total == out->rows
                                    : (has_earlier || has_later) && total < out->rows;
}

static bool find_frame(struct frame *out, const struct changes *changes, const struct term *term,
                       const ztfs_object *like)
{
    const struct slot *slot = term->slot;
    const struct lora_module *module = term->module;
    bool stacked = like->rank == 3 && (module->is_parameter || module->experts > 1 || slot->within);
    if (like->rank < 2 || elements_of(like) == 0)
        return false;
    uint64_t matrices = stacked ? like->shape[0] : 1, rows = like->shape[stacked];
    uint64_t columns = elements_of(like) / matrices / rows;
    *out = (struct frame){matrices, rows, columns, 0, rows, rows, columns, 0, false};
    if (slot->conversion == CONVERT_SPLIT)
        return !stacked && find_split_part(out, changes, term);
    if (slot->within || slot->conversion == CONVERT_CHUNK) {
        out->loaded_rows = out->row_count = rows / slot->parts;
        out->first_row = slot->part * out->row_count;
        return rows % slot->parts == 0 && stacked == slot->within && slot->expert < matrices;
    }
    if (slot->conversion == CONVERT_STACK) {
        out->loaded_rows = rows * slot->parts;
        out->first_loaded_row = rows * slot->part;
        return !stacked && slot->expert < module->experts;
    }
    for (const struct slot *it = term->siblings; slot->conversion == CONVERT_JOIN && it;
         it = it->next) {
        uint64_t more = it != slot && it->object->rank > 0 ? it->object->shape[0] : 0;
        out->loaded_rows += more;
        out->first_loaded_row += it->part < slot->part ? more : 0;
    }
    if (slot->conversion == CONVERT_TRANSPOSE) {
        out->loaded_rows = columns;
        out->loaded_columns = rows;
    }
    return matrices == module->experts && (stacked || slot->conversion != CONVERT_INTERLEAVE);
}

enum { UPRIGHT = 1, FLIPPED = 2, EITHER = UPRIGHT | FLIPPED };

static unsigned ways_that_fit(const struct changes *changes, const struct term *term,
                              const ztfs_object *like, struct frame *frame)
{
    if (!find_frame(frame, changes, term, like))
        return 0;
    uint64_t outputs = outputs_of(term->module), inputs = inputs_of(term->module);
    bool is_matrix = like->rank == 2 || frame->matrices > 1;
    const ztfs_object *down = term->module->pieces[PIECE_DOWN];
    if (!is_matrix && down->shape[1] != like->shape[1] && down->shape[1] != frame->columns)
        return 0;
    return (outputs == frame->loaded_rows && inputs == frame->loaded_columns ? UPRIGHT : 0) |
           (is_matrix && inputs == frame->loaded_rows && outputs == frame->loaded_columns ? FLIPPED
                                                                                          : 0);
}

/* The ways in which factors that are not square fit, among the layers of one list. */
struct layout {
    unsigned ways;
    struct table_link link;
};

enum { LAYOUT_OF_LIST, LAYOUT_OF_ALL, LAYOUT_OF_EXPERTS };

static struct table_key list_key(const struct lora_module *module)
{
    if (module->experts > 1)
        return key_of_number(LAYOUT_OF_EXPERTS);
    size_t length = strcspn(module->path, "0123456789");
    return (struct table_key){LAYOUT_OF_LIST,
                              {(const uint8_t *)module->path, module->path[length] ? length : 0}};
}

static unsigned ways_seen(const struct changes *changes, struct table_key key)
{
    const struct layout *layout = table_find(&changes->layouts, key);
    return layout ? layout->ways : 0;
}

static int see(struct changes *changes, struct table_key key, unsigned way, ztfs_error *error)
{
    struct layout *layout = table_find(&changes->layouts, key);
    if (!layout && !(layout = arena_alloc(&changes->places.arena, sizeof *layout)))
        return fail_memory(error);
    if (!layout->ways)
        table_add(&changes->layouts, &layout->link, key, layout);
    layout->ways |= way;
    return 0;
}

int changes_learn_layouts(struct changes *changes, ztfs_error *error)
{
    for (const struct change *change = changes->first; change; change = change->next) {
        const struct term *term = change->terms;
        struct frame frame;
        if (!term || !change->base || term->is_bias || term->module->embedding)
            continue;
        unsigned way = ways_that_fit(changes, term, change->base, &frame);
        if ((way == UPRIGHT || way == FLIPPED) &&
            (see(changes, list_key(term->module), way, error) ||
             see(changes, key_of_number(LAYOUT_OF_ALL), way, error)))
            return -1;
    }
    return 0;
}

static bool are_experts_transposed(const struct slot *slot)
{
    const struct family *family = slot->submodel->family;
    for (const struct experts *it = family ? family->experts : NULL; it && it->name; it++)
        if (slot_is(slot, it->name))
            return it->transposed;
    return false;
}

bool is_mlx_embedding(const struct changes *changes, const struct slot *slot)
{
    const struct family *family = slot->submodel->family;
    return changes->adapter.kind == ADAPTER_MLX && family && slot_is(slot, family->embedding);
}

/* Gives EITHER where it cannot be told. */
static unsigned choose_way(const struct changes *changes, const struct term *term, unsigned fitting)
{
    const struct lora_module *module = term->module;
    const struct slot *slot = term->slot;
    const struct family *family = slot->submodel->guessed ? NULL : slot->submodel->family;
    enum adapter_kind kind = changes->adapter.kind;
    unsigned seen = ways_seen(changes, list_key(module));
    if (module->embedding || is_mlx_embedding(changes, slot))
        return fitting & FLIPPED;
    if (kind != ADAPTER_PEFT && kind != ADAPTER_MLX)
        return fitting & UPRIGHT;
    /* Older versions of PEFT take all experts for transposed ones. */
    if (module->experts > 1 || slot->within)
        return fitting != EITHER                                 ? fitting
               : are_experts_transposed(slot) || seen == FLIPPED ? FLIPPED
                                                                 : UPRIGHT;
    if (module->is_parameter)
        return fitting & UPRIGHT;
    if (family)
        return fitting & (family_is_transposed(family, slot_name(slot)) ? FLIPPED : UPRIGHT);
    if (fitting != EITHER || seen)
        return fitting == EITHER ? seen : fitting;
    /* PEFT goes by each layer's class, and fan_in_fan_out records only the last that it met. */
    seen = ways_seen(changes, key_of_number(LAYOUT_OF_ALL));
    if (!seen)
        return peft_flag(&changes->adapter, "fan_in_fan_out") ? FLIPPED : UPRIGHT;
    return seen & FLIPPED || peft_flag(&changes->adapter, "fan_in_fan_out") ? EITHER : UPRIGHT;
}

/* Every matrix that the module is for must be stored. The first of them answers for all. */
static int check_siblings(const struct term *term, ztfs_error *error)
{
    const struct slot *slot = term->slot;
    if (slot != term->siblings ||
        (slot->conversion != CONVERT_STACK && slot->conversion != CONVERT_JOIN))
        return 0;
    uint64_t count = 0;
    for (const struct slot *it = slot; it; it = it->next)
        count++;
    if (count == term->module->experts * slot->parts)
        return 0;
    return fail(error, EINVAL,
                "'%.200s' is for %" PRIu64
                " experts of %zu tensors each, but the model has %" PRIu64 " such tensors",
                term->module->path, term->module->experts, slot->parts, count);
}

int term_locate(struct frame *out, const struct changes *changes, const struct term *term,
                const ztfs_object *like, ztfs_error *error)
{
    const struct lora_module *module = term->module;
    if (module->experts > EXPERTS_MAX)
        return fail(error, EFBIG, "'%.200s' has more than the limit of %d experts", module->path,
                    EXPERTS_MAX);
    if (check_siblings(term, error))
        return -1;
    unsigned way = choose_way(changes, term, ways_that_fit(changes, term, like, out));
    if (way == EITHER)
        return fail(error, ENOTSUP,
                    "'%.200s' is square, and ztfs cannot tell whether this architecture stores it "
                    "transposed, as it does other layers",
                    like->name);
    if (way == 0 && term->slot->conversion == CONVERT_SPLIT)
        return fail(error, EINVAL,
                    "transformers cuts '%.200s' into parts, and the factors do not show which rows "
                    "are those of '%.200s'",
                    like->name, module->path);
    if (way == 0)
        return fail(error, EINVAL,
                    "the factors of '%.200s', %s by %s, do not fit the shape of '%.200s', %s",
                    module->path, SHAPE_TEXT(module->pieces[PIECE_UP]),
                    SHAPE_TEXT(module->pieces[PIECE_DOWN]), like->name, SHAPE_TEXT(like));
    out->flipped = way == FLIPPED;
    return 0;
}
