/* A storage that shows codes of a few bits as the numbers that they stand for. */
#include "scaled.h"

#define CHUNK 2048 /* codes at a time */
#define PERIOD 32  /* every order repeats after this many codes, which fill whole bytes */
#define PIECES_MAX 3

/* Its inputs are the words, and perhaps the levels. */
struct unpacked {
    ztfs_storage storage;
    struct code_layout layout;
};

/* Bits of a code that lie together in one byte of the stream. */
struct unpacked_piece {
    uint64_t position; /* in bits */
    unsigned width, place;
};

static size_t locate(struct unpacked_piece out[PIECES_MAX], const struct code_layout *layout,
                     uint64_t index)
{
    unsigned bits = layout->bits, within = index % PERIOD, place = 0;
    size_t count = 0;
    if (layout->order == CODES_IN_PLANES) {
        for (unsigned width = 8; width > 0; place += bits & width, width /= 2)
            if (bits & width)
                out[count++] = (struct unpacked_piece){
                    (index - within) * bits + (PERIOD * place + within * width), width, place};
        return count;
    }
    if (layout->order == CODES_HIGH_FIRST)
        index ^= 1;
    else if (layout->order == CODES_EVEN_FIRST)
        index = index / 8 * 8 + index % 2 * 4 + index % 8 / 2;
    for (; place < bits; place += out[count++].width) {
        uint64_t position = index * bits + place;
        out[count] =
            (struct unpacked_piece){position, min_u64(bits - place, 8 - position % 8), place};
    }
    return count;
}

/* Adds the same piece to `count` codes, from as many bytes. */
static void take_piece(uint8_t *codes, size_t code_step, const uint8_t *bytes, size_t byte_step,
                       size_t count, struct unpacked_piece piece)
{
    unsigned shift = piece.position % 8, mask = (1u << piece.width) - 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        codes[i * code_step] |= (bytes[i * byte_step] >> shift & mask) << piece.place;
}

static void split_nibbles(uint8_t *codes, const uint8_t *bytes, size_t count, bool high_first)
{
    typedef uint8_t narrow_lanes __attribute__((vector_size(8)));
    typedef uint16_t wide_lanes __attribute__((vector_size(16)));
    narrow_lanes narrow;
    for (size_t i = 0; i < count; i += 2 * sizeof narrow) {
        memcpy(&narrow, bytes + i / 2, sizeof narrow);
        wide_lanes pairs = __builtin_convertvector(narrow, wide_lanes);
        pairs = (high_first ? pairs >> 4 | pairs << 8 : pairs | pairs << 4) & 0x0f0f;
        memcpy(codes + i, &pairs, sizeof pairs);
    }
}

static uint64_t words_of(const struct code_layout *layout, uint64_t codes)
{
    uint64_t whole = layout->order == CODES_IN_PLANES ? divide_up(codes, PERIOD) * PERIOD : codes;
    return divide_up(whole * layout->bits, (uint64_t)8 * layout->word_bytes);
}

/* `column` is a multiple of PERIOD. */
static int read_along(const struct unpacked *unpacked, uint8_t codes[CHUNK], uint64_t row,
                      uint64_t column, size_t count, ztfs_error *error)
{
    const struct code_layout *layout = &unpacked->layout;
    uint64_t row_bytes = words_of(layout, layout->columns) * layout->word_bytes;
    uint64_t start = column / 8 * layout->bits;
    size_t periods = divide_up(count, PERIOD), period_bytes = (size_t)PERIOD / 8 * layout->bits;
    size_t size = min_u64(periods * period_bytes, row_bytes - start);
    uint8_t bytes[CHUNK];
    memset(bytes + size, 0, periods * period_bytes - size);
    if (storage_read(unpacked->storage.inputs[0], layout->bits == 8 ? codes : bytes,
                     row * row_bytes + start, size, error))
        return -1;
    if (layout->bits == 4 && layout->order != CODES_EVEN_FIRST) {
        split_nibbles(codes, bytes, count, layout->order == CODES_HIGH_FIRST);
    } else if (layout->bits < 8) {
        memset(codes, 0, periods * PERIOD);
        struct unpacked_piece pieces[PIECES_MAX];
        for (size_t k = 0; k < PERIOD; k++)
            for (size_t i = locate(pieces, layout, k); i-- > 0;)
                take_piece(codes + k, PERIOD, bytes + pieces[i].position / 8, period_bytes, periods,
                           pieces[i]);
    }
    return 0;
}

static void add_to_words(uint8_t *bytes, size_t count, size_t word_bytes, uint8_t addend)
{
    for (size_t word = 0; word < count; word++) {
        unsigned sum = 0;
        for (size_t i = 0; i < word_bytes; i++, bytes++)
            *bytes = sum = (sum >> 8) + *bytes + addend;
    }
}

static int read_down(const struct unpacked *unpacked, uint8_t codes[CHUNK], uint64_t row,
                     uint64_t column, size_t count, ztfs_error *error)
{
    const struct code_layout *layout = &unpacked->layout;
    uint64_t first_line = row / layout->rows * words_of(layout, layout->rows);
    size_t word = layout->word_bytes;
    uint8_t bytes[CHUNK * sizeof(uint64_t)];
    struct unpacked_piece pieces[PIECES_MAX];
    memset(codes, 0, count);
    for (size_t i = locate(pieces, layout, row % layout->rows); i-- > 0;) {
        uint64_t byte = pieces[i].position / 8, line = first_line + byte / word;
        if (storage_read(unpacked->storage.inputs[0], bytes,
                         (line * layout->columns + column) * word, count * word, error))
            return -1;
        if (layout->byte_addend)
            add_to_words(bytes, count, word, layout->byte_addend);
        take_piece(codes, 1, bytes + byte % word, word, count, pieces[i]);
    }
    return 0;
}

static int read_levels(const struct unpacked *unpacked, float levels[256], ztfs_error *error)
{
    const struct code_layout *layout = &unpacked->layout;
    unsigned count = 1u << layout->bits;
    if (unpacked->storage.input_count > 1)
        return storage_read(unpacked->storage.inputs[1], levels, 0, count * sizeof *levels, error);
    for (unsigned code = 0; code < count; code++)
        levels[code] = (float)((int)((code + layout->shift) & (count - 1)) - (int)layout->bias);
    return 0;
}

static int read_unpacked(ztfs_storage *storage, void *bytes, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    const struct unpacked *unpacked = (const struct unpacked *)storage;
    const struct code_layout *layout = &unpacked->layout;
    float levels[256], *out = bytes;
    if (read_levels(unpacked, levels, error))
        return -1;
    for (uint64_t at = offset / sizeof *out, end = at + length / sizeof *out; at < end;) {
        uint64_t row = at / layout->columns, column = at % layout->columns;
        size_t skip = column % PERIOD;
        size_t count = min_u64(min_u64(end - at, layout->columns - column), CHUNK - skip);
        uint8_t codes[CHUNK];
        if ((layout->down ? read_down : read_along)(unpacked, codes, row, column - skip,
                                                    skip + count, error))
            return -1;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            out[i] = levels[codes[skip + i]];
        out += count;
        at += count;
    }
    return 0;
}

static bool same_layout(const ztfs_storage *left, const ztfs_storage *right)
{
    const struct code_layout *a = &((const struct unpacked *)left)->layout,
                             *b = &((const struct unpacked *)right)->layout;
    return a->rows == b->rows && a->columns == b->columns && a->bits == b->bits &&
           a->word_bytes == b->word_bytes && a->order == b->order && a->down == b->down &&
           a->shift == b->shift && a->bias == b->bias && a->byte_addend == b->byte_addend;
}

ztfs_storage *storage_unpacked(ztfs_model *model, ztfs_storage *words, ztfs_storage *levels,
                               const struct code_layout *layout, ztfs_error *error)
{
    static const struct storage_ops ops = {
        .encoding = "dequantized", .read = read_unpacked, .same = same_layout};
    uint64_t shape[] = {layout->matrices, layout->rows, layout->columns}, count = 0;
    bool fits = shape_elements(&count, shape, 3) && count > 0 && count < UINT64_C(1) << 58;
    uint64_t length = layout->down ? layout->rows : layout->columns;
    if (!fits || words->size != count / length * words_of(layout, length) * layout->word_bytes) {
        ztfs_error_set(error, EINVAL, "%" PRIu64 " bytes do not hold %" PRIu64 " codes of %u bits",
                       words->size, count, layout->bits);
        return NULL;
    }
    if (levels && levels->size != sizeof(float) << layout->bits) {
        ztfs_error_set(error, EINVAL, "its table has %" PRIu64 " values instead of %u",
                       levels->size / sizeof(float), 1u << layout->bits);
        return NULL;
    }
    struct unpacked *unpacked =
        storage_new_over(model, sizeof *unpacked, &ops, (ztfs_storage *[]){words, levels},
                         levels ? 2 : 1, count * sizeof(float), error);
    if (!unpacked)
        return NULL;
    unpacked->layout = *layout;
    return &unpacked->storage;
}
