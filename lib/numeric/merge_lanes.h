/* The kernels of merging, written once. merge_kernels.c includes this with LANES and TARGET set. */
#define JOIN_NOW(name, lanes) name##_##lanes
#define JOIN(name, lanes) JOIN_NOW(name, lanes)
#define OWN(name) JOIN(name, LANES)

typedef float OWN(floats) __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t OWN(masks) __attribute__((vector_size(4 * LANES)));
typedef float OWN(half_floats) __attribute__((vector_size(2 * LANES), aligned(4), may_alias));
typedef double OWN(doubles) __attribute__((vector_size(4 * LANES), aligned(8), may_alias));

/* Two vectors of each row at a time. `rows` is a constant, so that the sums stay in registers. */
TARGET __attribute__((always_inline)) static inline void
OWN(add_rows)(float *out, size_t stride, const struct product *product, const size_t rows)
{
    const size_t rank = product->rank, columns = product->panel_count * PANEL_COLUMNS;
    const float *left = product->left, *panels = product->panels, scale = product->scale;
    for (size_t column = 0; column < columns; column += (size_t)2 * LANES) {
        size_t within = column % PANEL_COLUMNS;
        const float *right = panels + (column - within) * rank + within;
        OWN(floats) sums[KERNEL_ROWS][2];
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++)
            sums[row][0] = sums[row][1] = (OWN(floats)){0};
        for (size_t k = 0; k < rank; k++, right += PANEL_COLUMNS) {
            OWN(floats) low = *(const OWN(floats) *)right;
            OWN(floats) high = *(const OWN(floats) *)(right + LANES);
#pragma GCC unroll 4
            for (size_t row = 0; row < rows; row++) {
                sums[row][0] += low * left[row * rank + k];
                sums[row][1] += high * left[row * rank + k];
            }
        }
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++) {
            OWN(floats) *place = (OWN(floats) *)(out + row * stride + column);
            place[0] += sums[row][0] * scale;
            place[1] += sums[row][1] * scale;
        }
    }
}

TARGET static void OWN(add_product)(float *out, size_t stride, const struct product *product)
{
    if (product->rows == 4)
        OWN(add_rows)(out, stride, product, 4);
    else if (product->rows == 3)
        OWN(add_rows)(out, stride, product, 3);
    else if (product->rows == 2)
        OWN(add_rows)(out, stride, product, 2);
    else
        OWN(add_rows)(out, stride, product, 1);
}

TARGET static void OWN(add_difference)(float *out, const float *other, const float *base,
                                       float weight, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        OWN(floats) to = *(const OWN(floats) *)(other + i), from = *(const OWN(floats) *)(base + i);
        OWN(floats) old = *(OWN(floats) *)(out + i), sum = old + (to - from) * weight;
        OWN(masks) same = to == from;
        *(OWN(floats) *)(out + i) =
            (OWN(floats))((same & (OWN(masks))old) | (~same & (OWN(masks))sum));
    }
    for (; i < count; i++)
        if (other[i] != base[i])
            out[i] += (other[i] - base[i]) * weight;
}

TARGET static void OWN(add_squares)(double sums[SQUARE_SUMS], const float *values, size_t count)
{
    enum { WIDTH = LANES / 2, VECTORS = SQUARE_SUMS / WIDTH };
    OWN(doubles) partial[VECTORS];
    memcpy(partial, sums, sizeof partial);
    size_t i = 0;
    for (; i + SQUARE_SUMS <= count; i += SQUARE_SUMS) {
#pragma GCC unroll 4
        for (size_t v = 0; v < VECTORS; v++) {
            OWN(doubles)
            wide = __builtin_convertvector(*(const OWN(half_floats) *)(values + i + v * WIDTH),
                                           OWN(doubles));
            partial[v] += wide * wide;
        }
    }
    memcpy(sums, partial, sizeof partial);
    for (; i < count; i++)
        sums[i % SQUARE_SUMS] += (double)values[i] * values[i];
}

TARGET static void OWN(scale)(float *values, float factor, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        *(OWN(floats) *)(values + i) *= factor;
    for (; i < count; i++)
        values[i] *= factor;
}

static const struct merge_kernels OWN(kernels) = {OWN(add_product), OWN(add_difference),
                                                  OWN(add_squares), OWN(scale)};

#undef LANES
#undef TARGET
