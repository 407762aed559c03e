/* Big-endian numbers, read as little-endian. */
#include "units.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

struct byteswap {
    ztfs_storage base;
    size_t width;
};

#ifdef __x86_64__
/* Returns how many bytes it did. */
__attribute__((target("avx2"))) static size_t swap_avx2(uint8_t *out, const uint8_t *in,
                                                        size_t length, size_t width)
{
    uint8_t order[sizeof(__m256i)];
    for (size_t i = 0; i < sizeof order; i++)
        order[i] = (i % 16) ^ (width - 1);
    __m256i shuffle = _mm256_loadu_si256((const void *)order);
    size_t done = 0;
    for (; length - done >= sizeof shuffle; done += sizeof shuffle) {
        __m256i bytes = _mm256_loadu_si256((const void *)(in + done));
        _mm256_storeu_si256((void *)(out + done), _mm256_shuffle_epi8(bytes, shuffle));
    }
    return done;
}
#endif

/* Reverses the units within eight bytes. */
static uint64_t swap_word(uint64_t word, size_t width)
{
    const uint64_t even_bytes = 0x00ff00ff00ff00ff;
    if (width == 2)
        return (word & even_bytes) << 8 | (word >> 8 & even_bytes);
    word = __builtin_bswap64(word);
    return width == 4 ? word << 32 | word >> 32 : word;
}

static inline void swap_piece(uint8_t *out, const uint8_t *in, size_t length, size_t width)
{
    uint64_t word = 0;
    memcpy(&word, in, length);
    word = swap_word(word, width);
    memcpy(out, &word, length);
}

/* `out` may be `in`. */
static void swap(uint8_t *out, const uint8_t *in, size_t length, size_t width)
{
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        done = swap_avx2(out, in, length, width);
#endif
    for (; length - done >= sizeof(uint64_t); done += sizeof(uint64_t))
        swap_piece(out + done, in + done, sizeof(uint64_t), width);
    swap_piece(out + done, in + done, length - done, width);
}

static int read_numbers(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    bool mapped = storage_at_hand(storage->inner);
    const uint8_t *in = mapped ? storage_range(storage->inner, offset, length, error) : out;
    if (!in || (!mapped && storage_read(storage->inner, out, offset, length, error) < 0))
        return -1;
    swap(out, in, length, ((struct byteswap *)storage)->width);
    return 0;
}

static int read_swapped(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    size_t width = ((struct byteswap *)storage)->width;
    return read_in_units(storage, read_numbers, width, out, offset, length, error);
}

ztfs_storage *storage_byteswap(ztfs_model *model, ztfs_storage *inner, size_t width,
                               ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "byteswap", .read = read_swapped};
    if ((width != 2 && width != 4 && width != 8) || inner->size % width) {
        ztfs_error_set(error, EINVAL, "%" PRIu64 " bytes cannot be swapped in units of %zu",
                       inner->size, width);
        return NULL;
    }
    struct byteswap *swapped = storage_new(model, sizeof *swapped, &ops, inner, inner->size, error);
    if (!swapped)
        return NULL;
    swapped->width = width;
    return &swapped->base;
}
