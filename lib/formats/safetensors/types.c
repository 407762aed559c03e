#include "types.h"

/* Of two names for one type, the first is written. */
static const struct safetensors_type types[] = {
    {"BF16", ZTFS_BF16, NULL},
    {"F16", ZTFS_F16, NULL},
    {"F32", ZTFS_F32, NULL},
    {"F64", ZTFS_F64, NULL},
    {"I8", ZTFS_I8, NULL},
    {"I16", ZTFS_I16, NULL},
    {"I32", ZTFS_I32, NULL},
    {"I64", ZTFS_I64, NULL},
    {"U8", ZTFS_U8, NULL},
    {"U16", ZTFS_U16, NULL},
    {"U32", ZTFS_U32, NULL},
    {"U64", ZTFS_U64, NULL},
    {"BOOL", ZTFS_U8, "bool"},
    {"F8_E4M3", ZTFS_U8, "f8_e4m3fn"},
    {"F8_E5M2", ZTFS_U8, "f8_e5m2"},
    {"F8_E4M3FNUZ", ZTFS_U8, "f8_e4m3fnuz"},
    {"F8_E5M2FNUZ", ZTFS_U8, "f8_e5m2fnuz"},
    {"F8_E8M0", ZTFS_U8, "f8_e8m0"},
    {"F4", ZTFS_U8, "f4_e2m1"},
    {"F4_E2M1", ZTFS_U8, "f4_e2m1"},
    {"C64", ZTFS_F32, "complex64"},
};

const struct safetensors_type *safetensors_type_by_name(ztfs_bytes name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (bytes_are(name, types[i].name))
            return &types[i];
    return NULL;
}

const struct safetensors_type *safetensors_type_of(const ztfs_part *part)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (part->dtype == types[i].dtype && same_text(part->type, types[i].logical))
            return &types[i];
    return NULL;
}
