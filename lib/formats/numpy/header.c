/*
 * An .npy file is a header, then the elements with no gaps.
 *
 *     "\x93NUMPY"  major  minor  length     the length has 2 bytes in version 1, later 4
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }     padded with spaces
 *
 * The dictionary is a Python literal. `descr` is a byte order, a kind and a size, or a list of
 * fields for records. Python 2 wrote 3L for some integers and u'...' for some strings.
 */
#include "header.h"

#include "cursor.h"

#define MAGIC "\x93NUMPY"

static const struct element_type {
    const char *code;
    const char *type;
    ztfs_dtype dtype;
    uint8_t size;
} element_types[] = {
    {"u1", NULL, ZTFS_U8, 1},
    {"u2", NULL, ZTFS_U16, 2},
    {"u4", NULL, ZTFS_U32, 4},
    {"u8", NULL, ZTFS_U64, 8},
    {"i1", NULL, ZTFS_I8, 1},
    {"i2", NULL, ZTFS_I16, 2},
    {"i4", NULL, ZTFS_I32, 4},
    {"i8", NULL, ZTFS_I64, 8},
    {"f2", NULL, ZTFS_F16, 2},
    {"f4", NULL, ZTFS_F32, 4},
    {"f8", NULL, ZTFS_F64, 8},
    {"b1", "bool", ZTFS_U8, 1},
    {"c8", "complex64", ZTFS_F32, 8},
    {"?", "bool", ZTFS_U8, 1},
    {"c16", "complex128", ZTFS_F64, 16},
    {"V2", NULL, ZTFS_BF16, 2}, /* NumPy saves a type that it does not know as void */
};

bool npy_recognize(ztfs_bytes start)
{
    return bytes_start_with(start, MAGIC);
}

/* Returns the length of the header's text. */
static uint64_t read_preamble(struct cursor *in, uint8_t *major)
{
    cursor_take(in, strlen(MAGIC));
    *major = cursor_u8(in);
    cursor_u8(in);
    return cursor_uint(in, *major == 1 ? 2 : 4);
}

size_t npy_header_extent(ztfs_bytes start, uint64_t size)
{
    struct cursor in = cursor_over(start);
    uint8_t major;
    uint64_t length = read_preamble(&in, &major);
    return min_u64(size, in.position + min_u64(length, NPY_MAX_DICTIONARY));
}

/* The next character, or NUL at the end. */
static char peek(const struct cursor *in)
{
    return (char)(cursor_left(in) > 0 ? in->data[in->position] : 0);
}

static bool is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character);
}

static void skip_spaces(struct cursor *in)
{
    while (is_one_of(peek(in), " \t\r\n"))
        cursor_u8(in);
}

static bool accept(struct cursor *in, const char *token)
{
    skip_spaces(in);
    if (!bytes_start_with((ztfs_bytes){in->data + in->position, cursor_left(in)}, token))
        return false;
    cursor_take(in, strlen(token));
    return true;
}

static bool read_string(struct cursor *in, ztfs_bytes *out)
{
    accept(in, "u");
    char quote = (char)cursor_u8(in);
    uint64_t start = in->position;
    while (cursor_left(in) > 0 && peek(in) != quote)
        cursor_u8(in);
    *out = (ztfs_bytes){in->data + start, in->position - start};
    cursor_u8(in);
    return is_one_of(quote, "'\"") && !in->failed;
}

static const char *describe_kind(char kind)
{
    if (is_one_of(kind, "SUa"))
        return "strings";
    if (is_one_of(kind, "Mm"))
        return "dates or durations";
    if (kind == 'O')
        return "Python objects";
    return kind == 'V' ? "opaque bytes" : "a type that has no counterpart";
}

static bool read_descr(struct npy_header *header, struct cursor *in)
{
    if (accept(in, "[") || accept(in, "(")) {
        header->unsupported = "records";
        return true;
    }
    ztfs_bytes code;
    if (!read_string(in, &code) || code.size == 0)
        return false;
    header->big_endian = code.data[0] == '>';
    if (code.size > 1 && is_one_of((char)code.data[0], "<>|="))
        code = (ztfs_bytes){code.data + 1, code.size - 1};
    for (size_t i = 0; i < COUNT_OF(element_types); i++) {
        if (bytes_are(code, element_types[i].code)) {
            header->dtype = element_types[i].dtype;
            header->type = element_types[i].type;
            header->element_size = element_types[i].size;
            header->guessed = code.data[0] == 'V';
            return true;
        }
    }
    header->unsupported = describe_kind((char)code.data[0]);
    return true;
}

static int fail_malformed(ztfs_error *error, const char *what)
{
    return fail(error, EINVAL, "malformed .npy header: bad %s", what);
}

static int read_dimension(uint64_t *out, struct cursor *in, ztfs_error *error)
{
    skip_spaces(in);
    uint64_t start = in->position;
    for (*out = 0; peek(in) >= '0' && peek(in) <= '9';)
        if (!checked_mul(out, *out, 10) || !checked_add(out, *out, cursor_u8(in) - '0'))
            return fail(error, EINVAL, "a dimension of its shape overflows");
    if (in->position == start)
        return fail_malformed(error, "'shape'");
    accept(in, "L");
    return 0;
}

static int read_shape(struct npy_header *header, struct cursor *in, ztfs_error *error)
{
    if (!accept(in, "("))
        return fail_malformed(error, "'shape'");
    for (header->rank = 0; !accept(in, ")");) {
        if (header->rank == ZTFS_MAX_RANK)
            return fail(error, EINVAL, "its rank is past the limit of %d", ZTFS_MAX_RANK);
        if (read_dimension(&header->shape[header->rank++], in, error) < 0)
            return -1;
        if (!accept(in, ",") && peek(in) != ')')
            return fail_malformed(error, "'shape'");
    }
    return 0;
}

enum key { KEY_DESCR = 1, KEY_ORDER = 2, KEY_SHAPE = 4, ALL_KEYS = 7 };

/* Returns the key that it read, or -1. */
static int read_entry(struct npy_header *header, struct cursor *in, ztfs_error *error)
{
    ztfs_bytes key;
    if (!read_string(in, &key) || !accept(in, ":"))
        return fail(error, EINVAL, "malformed .npy header: no whole dictionary within %d bytes",
                    NPY_MAX_DICTIONARY);
    if (bytes_are(key, "descr"))
        return read_descr(header, in) ? KEY_DESCR : fail_malformed(error, "'descr'");
    if (bytes_are(key, "shape"))
        return read_shape(header, in, error) < 0 ? -1 : KEY_SHAPE;
    if (!bytes_are(key, "fortran_order"))
        return fail(error, EINVAL, "malformed .npy header: unknown key '%.*s'", BYTES_ARG(key));
    header->fortran_order = accept(in, "True");
    if (!header->fortran_order && !accept(in, "False"))
        return fail_malformed(error, "'fortran_order'");
    return KEY_ORDER;
}

static int read_dictionary(struct npy_header *header, struct cursor *in, ztfs_error *error)
{
    if (!accept(in, "{"))
        return fail_malformed(error, "dictionary");
    int seen = 0;
    while (!accept(in, "}")) {
        int key = read_entry(header, in, error);
        if (key < 0)
            return -1;
        if (header->unsupported)
            return 0;
        seen |= key;
        accept(in, ",");
    }
    if (seen != ALL_KEYS)
        return fail(error, EINVAL,
                    "malformed .npy header: it needs descr, fortran_order and shape");
    return 0;
}

int npy_read_header(struct npy_header *out, ztfs_bytes start, uint64_t size, ztfs_error *error)
{
    struct cursor in = cursor_over(start);
    uint8_t major;
    uint64_t length = read_preamble(&in, &major);
    if (cursor_check(&in, error) < 0)
        return -1;
    if (major < 1 || major > 3)
        return fail(error, EINVAL, "unknown .npy version %d; versions 1 to 3 can be read", major);
    *out = (struct npy_header){.data_offset = in.position + length};
    if (out->data_offset > size)
        return fail_truncated(error, out->data_offset, size);
    struct cursor text = cursor_over(cursor_take(&in, min_u64(length, NPY_MAX_DICTIONARY)));
    return read_dictionary(out, &text, error);
}
