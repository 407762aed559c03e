/*
 * A pickle is a program for a stack machine: one-byte opcodes, some followed by an argument, up to
 * STOP. Literals push a value. MARK starts a run of values that a later opcode collects. The memo
 * numbers values so that they can be pushed again, which is how they are shared and form cycles.
 *
 *     {"w": f(1)}  is  EMPTY_DICT  BINUNICODE w  GLOBAL m f  BININT1 1  TUPLE1  REDUCE  SETITEM
 *
 * Python imports at GLOBAL and calls at REDUCE, NEWOBJ and BUILD. Here they only build a record.
 * All opcodes of protocols 2 to 5 are known, but for buffers that are kept outside the pickle.
 */
#include "pickle.h"

#include "model/imports.h"

// clang-format off
enum opcode {
    MARK = '(', EMPTY_TUPLE = ')', STOP = '.', POP = '0', POP_MARK = '1', DUP = '2', BINBYTES = 'B',
    SHORT_BINBYTES = 'C', BINFLOAT = 'G', INT = 'I', BININT = 'J', BININT1 = 'K', LONG = 'L',
    BININT2 = 'M', NONE = 'N', BINPERSID = 'Q', REDUCE = 'R', BINSTRING = 'T',
    SHORT_BINSTRING = 'U', BINUNICODE = 'X', EMPTY_LIST = ']', APPEND = 'a', BUILD = 'b',
    GLOBAL = 'c', DICT = 'd', APPENDS = 'e', BINGET = 'h', LONG_BINGET = 'j', LIST = 'l', OBJ = 'o',
    BINPUT = 'q', LONG_BINPUT = 'r', SETITEM = 's', TUPLE = 't', SETITEMS = 'u', EMPTY_DICT = '}',
    PROTO = 0x80, NEWOBJ, EXT1, EXT2, EXT4, TUPLE1, TUPLE2, TUPLE3, NEWTRUE, NEWFALSE, LONG1, LONG4,
    SHORT_BINUNICODE, BINUNICODE8, BINBYTES8, EMPTY_SET, ADDITEMS, FROZENSET, NEWOBJ_EX,
    STACK_GLOBAL, MEMOIZE, FRAME, BYTEARRAY8,
};
// clang-format on

#define MAX_PROTOCOL 5

/* Bounds the time spent on opcodes that allocate nothing. Real pickles run out of heap first. */
#define HEAP_BYTES_PER_STEP 8

/* An array from malloc, whose growth counts against the heap's limit. */
struct slots {
    struct py **at;
    size_t count;
    size_t capacity;
};

struct machine {
    struct py_heap *heap;
    struct cursor *in;
    pickle_resolver *resolve;
    void *context;
    uint64_t opcode_position;
    struct slots stack; /* NULL is a mark */
    struct slots memo;  /* NULL is unset */
};

static int malformed(const struct machine *m, const char *cause)
{
    return fail(m->heap->error, EINVAL, "malformed pickle at byte %" PRIu64 ": %s",
                m->opcode_position, cause);
}

/* Sets a slot, and lengthens the array with NULLs if that lies past its end. */
static int set_slot(struct machine *m, struct slots *slots, uint64_t index, struct py *value)
{
    if (index >= slots->capacity) {
        uint64_t capacity = index + index / 2 + 16;
        if (py_charge(m->heap, (capacity - slots->capacity) * sizeof(struct py *)) < 0)
            return -1;
        struct py **at = realloc(slots->at, capacity * sizeof(struct py *));
        if (!at)
            return fail_memory(m->heap->error);
        slots->at = at;
        slots->capacity = capacity;
    }
    while (slots->count <= index)
        slots->at[slots->count++] = NULL;
    slots->at[index] = value;
    return 0;
}

/* NULL stands for a failure that was reported already. */
static int push(struct machine *m, struct py *value)
{
    if (py_is_global(value, "torch.storage", "_load_from_bytes"))
        imports_of(m->heap->model)->unread_pickles++;
    return value ? set_slot(m, &m->stack, m->stack.count, value) : -1;
}

/* Values that were just popped. They stay valid until the next push. */
struct run {
    struct py **at;
    size_t count;
};

static int pop(struct machine *m, size_t count, struct run *out)
{
    for (size_t i = 1; i <= count; i++)
        if (i > m->stack.count || !m->stack.at[m->stack.count - i])
            return malformed(m, "too few values on the stack");
    m->stack.count -= count;
    *out = (struct run){m->stack.at + m->stack.count, count};
    return 0;
}

static int pop_to_mark(struct machine *m, struct run *out)
{
    size_t first = m->stack.count;
    while (first > 0 && m->stack.at[first - 1])
        first--;
    if (first == 0)
        return malformed(m, "no mark on the stack");
    *out = (struct run){m->stack.at + first, m->stack.count - first};
    m->stack.count = first - 1;
    return 0;
}

static struct py *top(struct machine *m)
{
    struct run run;
    if (pop(m, 1, &run) < 0)
        return NULL;
    m->stack.count++;
    return run.at[0];
}

/* ---- Literals ------------------------------------------------------------------------------ */

static int push_literal(struct machine *m, struct py literal)
{
    struct py *value = py_new(m->heap, literal.kind);
    if (value)
        *value = literal;
    return push(m, value);
}

static int push_int(struct machine *m, int64_t integer)
{
    return push_literal(m, (struct py){.kind = PY_INT, .integer = integer});
}

static int push_float(struct machine *m)
{
    uint64_t bits = __builtin_bswap64(cursor_u64(m->in));
    struct py value = {.kind = PY_FLOAT};
    memcpy(&value.real, &bits, sizeof bits);
    return push_literal(m, value);
}

static ztfs_bytes take_counted(struct machine *m, size_t count_width)
{
    return cursor_take(m->in, cursor_uint(m->in, count_width));
}

static int push_counted(struct machine *m, enum py_kind kind, size_t count_width)
{
    ztfs_bytes text = kind == PY_BYTES ? cursor_skip(m->in, cursor_uint(m->in, count_width))
                                       : take_counted(m, count_width);
    return push_literal(m, (struct py){.kind = kind, .text = text});
}

/* Little-endian two's complement of any length. */
static int push_long(struct machine *m, ztfs_bytes digits)
{
    if (digits.size > sizeof(uint64_t))
        return push_literal(m, (struct py){.kind = PY_BIG_INT, .text = digits});
    uint64_t bits = digits.size > 0 && digits.data[digits.size - 1] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = digits.size; i > 0; i--)
        bits = bits << 8 | digits.data[i - 1];
    return push_int(m, (int64_t)bits);
}

static ztfs_bytes take_line(struct machine *m)
{
    uint64_t start = m->in->position, size = 0;
    while (cursor_u8(m->in) != '\n' && !m->in->failed)
        size++;
    ztfs_bytes line = {m->in->data + start, size};
    m->heap->steps += line.size / HEAP_BYTES_PER_STEP;
    return line;
}

/* Python 2 wrote integers past 32 bits as text, in every protocol. */
static int push_decimal(struct machine *m)
{
    ztfs_bytes line = take_line(m);
    char digits[32] = "", *end;
    memcpy(digits, line.data, min_u64(line.size, sizeof digits - 1));
    errno = 0;
    int64_t integer = strtoll(digits, &end, 10);
    if (errno == ERANGE)
        return push_literal(m, (struct py){.kind = PY_BIG_INT, .text = line});
    if (end == digits || (*end != '\0' && *end != 'L'))
        return malformed(m, "not an integer");
    return push_int(m, integer);
}

/* ---- Containers ---------------------------------------------------------------------------- */

static struct py *make_container(struct machine *m, enum py_kind kind, struct run run)
{
    struct py *value = py_new(m->heap, kind);
    return value && py_append(m->heap, &value->list, run.at, run.count) == 0 ? value : NULL;
}

#define TO_MARK SIZE_MAX

static int pop_contents(struct machine *m, enum py_kind kind, size_t count, struct run *out)
{
    if ((count == TO_MARK ? pop_to_mark(m, out) : pop(m, count, out)) < 0)
        return -1;
    return kind == PY_DICT && out->count % 2 != 0 ? malformed(m, "a key has no value") : 0;
}

static int collect(struct machine *m, enum py_kind kind, size_t count)
{
    struct run run = {0};
    if (count > 0 && pop_contents(m, kind, count, &run) < 0)
        return -1;
    return push(m, make_container(m, kind, run));
}

/* Adds values to the list or dict that lies below them, or to an object that acts as one. */
static int extend(struct machine *m, enum py_kind kind, size_t count)
{
    struct run run;
    struct py *target = pop_contents(m, kind, count, &run) < 0 ? NULL : top(m);
    if (!target)
        return -1;
    struct py_list *list = &target->list;
    if (target->kind == PY_OBJECT)
        list = kind == PY_DICT ? &target->object->entries : &target->object->items;
    else if (target->kind != kind)
        return malformed(m, "items are added to a value that cannot hold them");
    return py_append(m->heap, list, run.at, run.count);
}

/* ---- Classes and objects ------------------------------------------------------------------- */

static int push_global(struct machine *m, ztfs_bytes module, ztfs_bytes name)
{
    struct py_global *global = py_alloc(m->heap, sizeof *global);
    if (!global || model_add_import(m->heap->model, module, name, m->heap->error))
        return -1;
    *global = (struct py_global){module, name};
    return push_literal(m, (struct py){.kind = PY_GLOBAL, .global = global});
}

static int global_from_lines(struct machine *m)
{
    ztfs_bytes module = take_line(m);
    return push_global(m, module, take_line(m));
}

/* A code that the writing process had registered for a class. */
static int global_from_code(struct machine *m, size_t width)
{
    return push_global(m, bytes_of(""), cursor_take(m->in, width));
}

static int global_from_stack(struct machine *m)
{
    struct run run;
    if (pop(m, 2, &run) < 0)
        return -1;
    if (!py_is(run.at[0], PY_TEXT) || !py_is(run.at[1], PY_TEXT))
        return malformed(m, "the name of a class is not text");
    return push_global(m, run.at[0]->text, run.at[1]->text);
}

/* A third value holds keyword arguments, which count as the state until there is another. */
static int record_call(struct machine *m, size_t count)
{
    struct run run;
    if (pop(m, count, &run) < 0)
        return -1;
    struct py_object object = {
        .callable = run.at[0], .arguments = run.at[1], .state = count == 3 ? run.at[2] : NULL};
    return push(m, py_new_object(m->heap, object));
}

/* An instance of an old-style class of Python 2. */
static int record_marked_call(struct machine *m)
{
    struct run run;
    if (pop_to_mark(m, &run) < 0)
        return -1;
    if (run.count == 0)
        return malformed(m, "an object has no class");
    struct py *arguments = make_container(m, PY_TUPLE, (struct run){run.at + 1, run.count - 1});
    struct py_object object = {.callable = run.at[0], .arguments = arguments};
    return arguments ? push(m, py_new_object(m->heap, object)) : -1;
}

static int record_state(struct machine *m)
{
    struct run run;
    struct py *target = pop(m, 1, &run) < 0 ? NULL : top(m);
    if (!target)
        return -1;
    if (target->kind != PY_OBJECT)
        return malformed(m, "a state is given to a value that is no object");
    target->object->state = run.at[0];
    return 0;
}

static int resolve_id(struct machine *m)
{
    struct run run;
    if (pop(m, 1, &run) < 0)
        return -1;
    if (!m->resolve)
        return malformed(m, "an unexpected persistent id");
    return push(m, m->resolve(m->context, run.at[0]));
}

/* ---- The machine --------------------------------------------------------------------------- */

static int memo_put(struct machine *m, uint64_t index)
{
    struct py *value = top(m);
    return value ? set_slot(m, &m->memo, index, value) : -1;
}

static int memo_get(struct machine *m, uint64_t index)
{
    if (index >= m->memo.count || !m->memo.at[index])
        return malformed(m, "a reference to a value that was never stored");
    return push(m, m->memo.at[index]);
}

static int drop(struct machine *m)
{
    if (m->stack.count == 0)
        return malformed(m, "too few values on the stack");
    m->stack.count--;
    return 0;
}

static int check_protocol(struct machine *m)
{
    unsigned protocol = cursor_u8(m->in);
    if (protocol > MAX_PROTOCOL)
        return fail(m->heap->error, EINVAL, "pickle protocol %u is newer than %d, the last known",
                    protocol, MAX_PROTOCOL);
    return 0;
}

static int step(struct machine *m, uint8_t opcode)
{
    struct cursor *in = m->in;
    struct run unused;
    // clang-format off
    switch (opcode) {
    case PROTO:             return check_protocol(m);
    case FRAME:             return cursor_need(in, cursor_u64(in)) ? 0 : -1;
    case MARK:              return set_slot(m, &m->stack, m->stack.count, NULL);
    case POP:               return drop(m);
    case POP_MARK:          return pop_to_mark(m, &unused);
    case DUP:               return push(m, top(m));
    case MEMOIZE:           return memo_put(m, m->memo.count);
    case BINPUT:            return memo_put(m, cursor_u8(in));
    case LONG_BINPUT:       return memo_put(m, cursor_u32(in));
    case BINGET:            return memo_get(m, cursor_u8(in));
    case LONG_BINGET:       return memo_get(m, cursor_u32(in));

    case NONE:              return push(m, py_new(m->heap, PY_NONE));
    case NEWFALSE:          return push(m, py_new(m->heap, PY_BOOL));
    case NEWTRUE:           return push_literal(m, (struct py){.kind = PY_BOOL, .integer = 1});
    case BININT1:           return push_int(m, cursor_u8(in));
    case BININT2:           return push_int(m, cursor_u16(in));
    case BININT:            return push_int(m, (int32_t)cursor_u32(in));
    case LONG1:             return push_long(m, take_counted(m, 1));
    case LONG4:             return push_long(m, take_counted(m, 4));
    case INT:
    case LONG:              return push_decimal(m);
    case BINFLOAT:          return push_float(m);
    case SHORT_BINSTRING:
    case SHORT_BINUNICODE:  return push_counted(m, PY_TEXT, 1);
    case BINSTRING:
    case BINUNICODE:        return push_counted(m, PY_TEXT, 4);
    case BINUNICODE8:       return push_counted(m, PY_TEXT, 8);
    case SHORT_BINBYTES:    return push_counted(m, PY_BYTES, 1);
    case BINBYTES:          return push_counted(m, PY_BYTES, 4);
    case BINBYTES8:
    case BYTEARRAY8:        return push_counted(m, PY_BYTES, 8);

    case EMPTY_TUPLE:       return collect(m, PY_TUPLE, 0);
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:            return collect(m, PY_TUPLE, opcode - TUPLE1 + 1);
    case TUPLE:             return collect(m, PY_TUPLE, TO_MARK);
    case EMPTY_SET:
    case EMPTY_LIST:        return collect(m, PY_LIST, 0);
    case FROZENSET:
    case LIST:              return collect(m, PY_LIST, TO_MARK);
    case EMPTY_DICT:        return collect(m, PY_DICT, 0);
    case DICT:              return collect(m, PY_DICT, TO_MARK);
    case APPEND:            return extend(m, PY_LIST, 1);
    case ADDITEMS:
    case APPENDS:           return extend(m, PY_LIST, TO_MARK);
    case SETITEM:           return extend(m, PY_DICT, 2);
    case SETITEMS:          return extend(m, PY_DICT, TO_MARK);

    case GLOBAL:            return global_from_lines(m);
    case STACK_GLOBAL:      return global_from_stack(m);
    case EXT1:
    case EXT2:
    case EXT4:              return global_from_code(m, 1 << (opcode - EXT1));
    case REDUCE:
    case NEWOBJ:            return record_call(m, 2);
    case NEWOBJ_EX:         return record_call(m, 3);
    case OBJ:               return record_marked_call(m);
    case BUILD:             return record_state(m);
    case BINPERSID:         return resolve_id(m);
    default:                return malformed(m, "an opcode that protocols 2 to 5 do not use");
    }
    // clang-format on
}

static struct py *run_machine(struct machine *m)
{
    for (;;) {
        m->opcode_position = m->in->position;
        uint8_t opcode = cursor_u8(m->in);
        if (opcode == STOP)
            return top(m);
        int result = step(m, opcode);
        if (cursor_check(m->in, m->heap->error) < 0 || result < 0)
            return NULL;
        if (++m->heap->steps > m->heap->limit / HEAP_BYTES_PER_STEP) {
            ztfs_error_set(m->heap->error, EINVAL,
                           "the pickle runs past the limit of %" PRIu64 " steps",
                           m->heap->limit / HEAP_BYTES_PER_STEP);
            return NULL;
        }
    }
}

struct py *pickle_load(struct py_heap *heap, struct cursor *in, pickle_resolver *resolve,
                       void *context)
{
    struct machine m = {.heap = heap, .in = in, .resolve = resolve, .context = context};
    struct py *result = run_machine(&m);
    free(m.stack.at);
    free(m.memo.at);
    return result;
}
