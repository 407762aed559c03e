#include "ggml_types.h"

#define NUMBER(name, dtype, bytes)                                                                 \
    {                                                                                              \
        name, NULL, dtype, 1, bytes                                                                \
    }
#define BLOCKS(name, elements, bytes)                                                              \
    {                                                                                              \
        name, "gguf." name "/1", ZTFS_U8, elements, bytes                                          \
    }

/* By id. The gaps are types that ggml has withdrawn. */
static const struct ggml_type types[] = {
    [0] = NUMBER("f32", ZTFS_F32, 4),    [1] = NUMBER("f16", ZTFS_F16, 2),
    [2] = BLOCKS("q4_0", 32, 18),        [3] = BLOCKS("q4_1", 32, 20),
    [6] = BLOCKS("q5_0", 32, 22),        [7] = BLOCKS("q5_1", 32, 24),
    [8] = BLOCKS("q8_0", 32, 34),        [9] = BLOCKS("q8_1", 32, 36),
    [10] = BLOCKS("q2_k", 256, 84),      [11] = BLOCKS("q3_k", 256, 110),
    [12] = BLOCKS("q4_k", 256, 144),     [13] = BLOCKS("q5_k", 256, 176),
    [14] = BLOCKS("q6_k", 256, 210),     [15] = BLOCKS("q8_k", 256, 292),
    [16] = BLOCKS("iq2_xxs", 256, 66),   [17] = BLOCKS("iq2_xs", 256, 74),
    [18] = BLOCKS("iq3_xxs", 256, 98),   [19] = BLOCKS("iq1_s", 256, 50),
    [20] = BLOCKS("iq4_nl", 32, 18),     [21] = BLOCKS("iq3_s", 256, 110),
    [22] = BLOCKS("iq2_s", 256, 82),     [23] = BLOCKS("iq4_xs", 256, 136),
    [24] = NUMBER("i8", ZTFS_I8, 1),     [25] = NUMBER("i16", ZTFS_I16, 2),
    [26] = NUMBER("i32", ZTFS_I32, 4),   [27] = NUMBER("i64", ZTFS_I64, 8),
    [28] = NUMBER("f64", ZTFS_F64, 8),   [29] = BLOCKS("iq1_m", 256, 56),
    [30] = NUMBER("bf16", ZTFS_BF16, 2), [34] = BLOCKS("tq1_0", 256, 54),
    [35] = BLOCKS("tq2_0", 256, 66),     [39] = BLOCKS("mxfp4", 32, 17),
    [40] = BLOCKS("nvfp4", 64, 36),      [41] = BLOCKS("q1_0", 128, 18),
    [42] = BLOCKS("q2_0", 64, 18),
};

const struct ggml_type *ggml_type_by_id(uint32_t id)
{
    return id < COUNT_OF(types) && types[id].name ? &types[id] : NULL;
}

const struct ggml_type *ggml_type_by_name(ztfs_bytes name)
{
    for (size_t id = 0; id < COUNT_OF(types); id++)
        if (types[id].name && bytes_are(name, types[id].name))
            return &types[id];
    return NULL;
}

const struct ggml_type *ggml_type_by_layout(const char *layout)
{
    for (size_t id = 0; id < COUNT_OF(types); id++)
        if (types[id].layout && strcmp(layout, types[id].layout) == 0)
            return &types[id];
    return NULL;
}

uint32_t ggml_type_id(const struct ggml_type *type)
{
    return type - types;
}
