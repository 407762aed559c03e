/*
 * Finds the tensors in a pickled object, and names each by the keys, indexes and attribute names
 * that lead to it, joined with ".".
 *
 * The values form a graph. What is referenced twice is walked twice, so the work is bounded by an
 * allowance; what turned out to hold no tensor is not walked again; a cycle is cut where it closes.
 *
 * Attributes that were set on tensors come last, so that theirs get the suffix where names collide.
 * They often lead back to a module or an optimizer, so there nothing is walked a second time.
 */
#include "checkpoint.h"

/* Python's own recursion limit stops its pickler before this. */
#define MAX_DEPTH 512

/*
 * The allowance is in bytes of the model that results. Pickling a tensor takes some 30 opcodes, so
 * each tensor can have about five names, and any file can have 200,000 names more.
 */
#define ALLOWANCE_BASE (64 * MIB)
#define ALLOWANCE_PER_OPCODE 64
#define ALLOWANCE_MAX (512 * MIB)
#define COST_OF_VISIT 8
#define COST_OF_STEP 32
#define COST_OF_NAME 256

/* More values than the largest heap can hold unless lists and dicts repeat each other. */
#define MAX_PLAIN_VALUES 100000000

enum mark { UNSEEN, ENTERED, BARREN, FRUITFUL };

/* The last step of the path to a value. */
struct path_step {
    struct path_step *before;
    const struct py *key; /* or NULL */
    size_t index;         /* names the step if the key cannot */
    size_t end;           /* once it is spelled: where it ends in the walk's `name` */
};

struct walk {
    struct checkpoint *checkpoint;
    struct buffer name;
    uint64_t allowance;
    uint64_t found;
    unsigned depth;
    struct py_list attached; /* the names of tensors and their states, alternating */
    bool in_attached;
};

static int visit(struct walk *walk, struct path_step *path, struct py *value);

static int spend(struct walk *walk, uint64_t cost)
{
    if (!range_within(walk->checkpoint->spent, cost, walk->allowance))
        return fail(walk->checkpoint->error, EINVAL,
                    "the pickle expands past the limit: it refers to the same values too often");
    walk->checkpoint->spent += cost;
    return 0;
}

/* Returns how many steps it had to spell. The others are still there from the name before. */
static size_t spell(struct buffer *name, struct path_step *path)
{
    if (!path || path->end > 0) {
        name->size = path ? path->end : 0;
        return 0;
    }
    size_t spelled = spell(name, path->before);
    if (path->before)
        buffer_put(name, ".", 1);
    if (name->size <= MAX_PATH_BYTES && (!path->key || !key_format(name, path->key)))
        buffer_printf(name, "%zu", path->index);
    path->end = name->size;
    return spelled + 1;
}

/* Leaves the name in the walk. */
static int name_entry(struct walk *walk, struct path_step *path)
{
    ztfs_error *error = walk->checkpoint->error;
    size_t steps = spell(&walk->name, path);
    if (walk->name.size == 0)
        buffer_printf(&walk->name, "data");
    if (walk->name.failed)
        return fail_memory(error);
    ztfs_bytes name = buffer_bytes(&walk->name);
    if (name.size > MAX_PATH_BYTES)
        return fail(error, EINVAL, "the name '%.*s...' is past the limit of %d bytes",
                    BYTES_ARG(name), MAX_PATH_BYTES);
    return spend(walk, COST_OF_NAME + COST_OF_STEP * steps + name.size);
}

static int defer_state(struct walk *walk, struct py *state)
{
    struct py_heap *heap = &walk->checkpoint->heap;
    struct py *name = py_new(heap, PY_TEXT);
    uint8_t *text = name ? py_alloc(heap, walk->name.size) : NULL;
    if (!text)
        return -1;
    name->text = (ztfs_bytes){memcpy(text, walk->name.data, walk->name.size), walk->name.size};
    return py_append(heap, &walk->attached, (struct py *[]){name, state}, 2);
}

static int add_tensor(struct walk *walk, struct path_step *path, struct py *value)
{
    struct attached attached;
    walk->found++;
    if (name_entry(walk, path) < 0 || tensor_add(walk->checkpoint, buffer_bytes(&walk->name), value,
                                                 walk->in_attached, &attached) < 0)
        return -1;
    if (walk->checkpoint->model->as_first_release || (walk->in_attached && value->mark == FRUITFUL))
        return 0;
    value->mark = FRUITFUL;
    for (size_t i = 0; i < attached.count; i++)
        if (defer_state(walk, attached.states[i]) < 0)
            return -1;
    return 0;
}

static int skip_buffer(struct walk *walk, struct path_step *path, const struct py *value)
{
    if (!tensor_recognize(walk->checkpoint, value))
        return 0;
    if (name_entry(walk, path) < 0)
        return -1;
    return model_skip(walk->checkpoint->model, buffer_bytes(&walk->name), walk->checkpoint->error,
                      "a buffer that is not persistent; -o constants shows it");
}

static int visit_items(struct walk *walk, struct path_step *path, struct py_list items)
{
    for (size_t i = 0; i < items.count; i++)
        if (visit(walk, &(struct path_step){path, NULL, i, 0}, items.at[i]) < 0)
            return -1;
    return 0;
}

static int visit_entries(struct walk *walk, struct path_step *path, struct py_list entries)
{
    for (size_t i = 0; i < entries.count; i += 2)
        if (visit(walk, &(struct path_step){path, entries.at[i], i / 2, 0}, entries.at[i + 1]) < 0)
            return -1;
    return 0;
}

/* Python 2 pickled an OrderedDict as a call with a list of [key, value]. */
static int visit_pairs(struct walk *walk, struct path_step *path, const struct py *pairs)
{
    for (size_t i = 0; i < py_length(pairs); i++) {
        const struct py *pair = py_item(pairs, i);
        if (visit(walk, &(struct path_step){path, py_item(pair, 0), i, 0}, py_item(pair, 1)) < 0)
            return -1;
    }
    return 0;
}

/* The one argument that is the content, for a call that only converts or tags it; or NULL. */
static struct py *content_argument(const struct py *value)
{
    static const struct {
        const char *module;
        const char *name;
        size_t index;
    } converters[] = {
        {"torch.jit._pickle", "restore_type_tag", 0},
        {"torch.jit._pickle", "build_tensorlist", 0},
        {"collections", "Counter", 0},
        {"collections", "deque", 0},
        {"builtins", "set", 0},
        {"__builtin__", "set", 0},
        {"copyreg", "_reconstructor", 2},
        {"copy_reg", "_reconstructor", 2},
    };
    for (size_t i = 0; i < COUNT_OF(converters); i++)
        if (py_is_call_of(value, converters[i].module, converters[i].name))
            return py_item(value->object->arguments, converters[i].index);
    return NULL;
}

static int visit_arguments(struct walk *walk, struct path_step *path, const struct py *value)
{
    struct py *arguments = value->object->arguments;
    if (py_is_call_of(value, "collections", "OrderedDict"))
        return visit_pairs(walk, path, py_item(arguments, 0));
    struct py *content = content_argument(value);
    return visit(walk, path, content ? content : arguments);
}

static ztfs_bytes text_of(const struct py *value)
{
    return py_is(value, PY_TEXT) ? value->text : bytes_of("");
}

static bool is_module_level(const struct py *key)
{
    return py_is_text(key, "_modules") || py_is_text(key, "_parameters") ||
           py_is_text(key, "_buffers");
}

/*
 * Many subclasses of dict keep each entry as an attribute too, in the same order. `*next` is the
 * first entry that no attribute has repeated yet.
 */
static bool repeats_entry(struct py *const *attribute, struct py_list entries, size_t *next)
{
    ztfs_bytes name = text_of(attribute[0]);
    if (*next == entries.count || name.size > MAX_PATH_BYTES ||
        !bytes_equal(name, text_of(entries.at[*next])))
        return false;
    *next += 2;
    return attribute[1] == entries.at[*next - 1];
}

static int compare_texts(const void *left, const void *right)
{
    return key_compare(text_of(*(struct py *const *)left), text_of(*(struct py *const *)right));
}

/* The names of the buffers that a module keeps out of its state_dict, or NULL if none. */
static struct py *non_persistent_names(struct py_list attributes)
{
    for (size_t i = 0; i < attributes.count; i += 2) {
        struct py *set = attributes.at[i + 1];
        if (py_is_text(attributes.at[i], "_non_persistent_buffers_set")) {
            struct py *names = py_is(set, PY_OBJECT) ? content_argument(set) : set;
            return py_length(names) > 0 ? names : NULL;
        }
    }
    return NULL;
}

static int visit_persistent(struct walk *walk, struct path_step *path, struct py_list buffers,
                            struct py_list others)
{
    uint64_t cost = 0;
    for (size_t i = 0; i < others.count; i++)
        cost += COST_OF_NAME + text_of(others.at[i]).size;
    if (spend(walk, cost) < 0)
        return -1;
    qsort(others.at, others.count, sizeof(struct py *), compare_texts);
    for (size_t i = 0; i < buffers.count; i += 2) {
        struct py *key = buffers.at[i];
        if (spend(walk, COST_OF_VISIT + text_of(key).size) < 0)
            return -1;
        struct path_step step = {path, key, i / 2, 0};
        if (bsearch(&key, others.at, others.count, sizeof(struct py *), compare_texts)
                ? skip_buffer(walk, &step, buffers.at[i + 1]) < 0
                : visit(walk, &step, buffers.at[i + 1]) < 0)
            return -1;
    }
    return 0;
}

/* The `_flat_weights` of a recurrent layer only list its parameters again. */
static int visit_attributes(struct walk *walk, struct path_step *path, const struct py *attributes,
                            struct py_list entries)
{
    struct py_list list = py_entries(attributes);
    struct py *hidden =
        walk->checkpoint->model->options.constants ? NULL : non_persistent_names(list);
    size_t next_entry = 0;
    for (size_t i = 0; i < list.count; i += 2) {
        struct path_step step = {path, list.at[i], i / 2, 0};
        struct py *value = list.at[i + 1];
        if (repeats_entry(&list.at[i], entries, &next_entry) ||
            py_is_text(step.key, "_flat_weights"))
            value = NULL;
        int result = hidden && py_is_text(step.key, "_buffers")
                         ? visit_persistent(walk, path, py_entries(value), hidden->list)
                         : visit(walk, is_module_level(step.key) ? path : &step, value);
        if (result < 0)
            return -1;
    }
    return 0;
}

/* A state is a dict of attributes, a pair of such where there are slots, or the class's own. */
static int visit_state(struct walk *walk, struct path_step *path, const struct py_object *object)
{
    struct py *state = object->state;
    if (py_entries(state).count > 0)
        return visit_attributes(walk, path, state, object->entries);
    const struct py *attributes = py_item(state, 0), *slots = py_item(state, 1);
    if (py_is(state, PY_TUPLE) && py_length(state) == 2 && py_is(slots, PY_DICT) &&
        (py_is(attributes, PY_DICT) || py_is(attributes, PY_NONE))) {
        if (visit_attributes(walk, path, attributes, object->entries) < 0)
            return -1;
        return visit_attributes(walk, path, slots, object->entries);
    }
    return visit(walk, path, state);
}

/* The arguments of a subclass of dict only repeat its entries. */
static int visit_object(struct walk *walk, struct path_step *path, const struct py *value)
{
    const struct py_object *object = value->object;
    if ((object->entries.count == 0 && visit_arguments(walk, path, value) < 0) ||
        visit_items(walk, path, object->items) < 0 ||
        visit_entries(walk, path, object->entries) < 0)
        return -1;
    return visit_state(walk, path, object);
}

/* Counts the values of a list or dict as if nothing in it were shared. */
static int weigh(struct walk *walk, struct py *container)
{
    uint64_t weight = container->list.count;
    for (size_t i = 0; i < container->list.count; i++)
        weight += container->list.at[i]->weight;
    if (weight > MAX_PLAIN_VALUES)
        return fail(walk->checkpoint->error, EINVAL,
                    "the pickle expands past the limit of %d values", MAX_PLAIN_VALUES);
    container->weight = weight;
    return 0;
}

static int visit_contents(struct walk *walk, struct path_step *path, struct py *value)
{
    if (value->kind == PY_OBJECT)
        return visit_object(walk, path, value);
    if ((value->kind == PY_DICT ? visit_entries : visit_items)(walk, path, value->list) < 0)
        return -1;
    return weigh(walk, value);
}

static int visit(struct walk *walk, struct path_step *path, struct py *value)
{
    if (spend(walk, COST_OF_VISIT) < 0)
        return -1;
    if (!value || value->mark == ENTERED || value->mark == BARREN ||
        (walk->in_attached && is_claimed_storage(value)))
        return 0;
    if (tensor_recognize(walk->checkpoint, value))
        return add_tensor(walk, path, value);
    if (walk->in_attached && value->mark == FRUITFUL)
        return 0;
    if (value->kind != PY_OBJECT && value->kind != PY_DICT && py_length(value) == 0)
        return 0;
    if (walk->depth == MAX_DEPTH)
        return fail(walk->checkpoint->error, EINVAL,
                    "the pickle's nesting is past the depth limit of %d", MAX_DEPTH);

    uint64_t found_before = walk->found;
    value->mark = ENTERED;
    walk->depth++;
    int result = visit_contents(walk, path, value);
    walk->depth--;
    value->mark = walk->found == found_before ? BARREN : FRUITFUL;
    return result;
}

int walk_tensors(struct checkpoint *checkpoint, struct py *root, const char *prefix)
{
    uint64_t opcodes = min_u64(checkpoint->heap.steps, checkpoint->file->size);
    struct walk walk = {
        .checkpoint = checkpoint,
        .allowance = min_u64(ALLOWANCE_BASE + ALLOWANCE_PER_OPCODE * opcodes, ALLOWANCE_MAX)};
    struct py key = {.kind = PY_TEXT, .text = bytes_of(prefix ? prefix : "")};
    int result = visit(&walk, prefix ? &(struct path_step){.key = &key} : NULL, root);
    walk.in_attached = true;
    for (size_t i = 0; result == 0 && i < walk.attached.count; i += 2)
        result = visit_state(&walk, &(struct path_step){.key = walk.attached.at[i]},
                             &(struct py_object){.state = walk.attached.at[i + 1]});
    buffer_free(&walk.name);
    return result;
}
