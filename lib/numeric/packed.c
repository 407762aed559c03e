/*
 * Weights that a quantization scheme has spread over several tensors. None of those holds the
 * weights' values, so arithmetic on one would give wrong numbers with no other sign.
 */
#include "floats.h"

/*
 * A scheme shows in two endings that follow one stem, which is usually a module's path. The second
 * is NULL where one is proof enough.
 */
static const struct sign {
    const char *ending, *second;
    bool narrow_only; /* the endings are common, so the first must hold neither f16 nor wider */
} signs[] = {
    {".qweight", NULL, false},              /* GPTQ, AWQ */
    {".weight_packed", NULL, false},        /* compressed-tensors */
    {".weight", ".weight_scale_inv", true}, /* FP8 in blocks */
    {".weight", ".weight_scale", true},     /* compressed-tensors, NVFP4 */
    {".weight", ".qscale_weight", true},    /* Mistral's FP8 */
    {".weight", ".scale_weight", true},     /* ComfyUI's FP8 */
    {".weight", ".scale", true},            /* DeepSeek's FP8 and FP4 */
    {".weight", ".scales", true},           /* MLX */
    {".weight", ".weight.absmax", false},   /* bitsandbytes, 4 bits */
    {".weight", ".SCB", true},              /* bitsandbytes, 8 bits */
    {"_blocks", "_scales", true},           /* MXFP4 */
    {".blocks", ".scales", true},           /* MXFP4, as OpenAI lays it out */
};

/* The longest name that can be part of a scheme. It bounds the work for each name. */
#define STEM_MAX 1024
#define ENDING_MAX 32

static const ztfs_object *find_ending(const ztfs_model *owner, char *stem, size_t length,
                                      const char *ending)
{
    memcpy(stem + length, ending, strlen(ending) + 1);
    return ztfs_find(owner, stem);
}

static bool holds_wide_floats(const ztfs_object *object)
{
    return codec_of(object) && !object->parts->type;
}

/* The tensor that shows the first `length` bytes of `name` to be a packed stem, or NULL. */
static const ztfs_object *find_sign(const ztfs_model *owner, const char *name, size_t length)
{
    char stem[STEM_MAX + ENDING_MAX];
    if (length > STEM_MAX)
        return NULL;
    memcpy(stem, name, length);
    const ztfs_object *first = NULL;
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        if (sign == signs || strcmp(sign->ending, sign[-1].ending) != 0)
            first = find_ending(owner, stem, length, sign->ending);
        if (!first || (sign->narrow_only && holds_wide_floats(first)))
            continue;
        const ztfs_object *proof =
            sign->second ? find_ending(owner, stem, length, sign->second) : first;
        if (proof)
            return proof;
    }
    return NULL;
}

const ztfs_object *packing_of(const ztfs_model *owner, const char *name)
{
    const char *dot = strrchr(name, '.'), *low_line = strrchr(dot ? dot : name, '_');
    if (same_text(dot, ".bias") || same_text(low_line, "_bias"))
        return NULL;
    const char *ends[] = {dot, low_line, strstr(name, ".weight.")};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const ztfs_object *proof = ends[i] ? find_sign(owner, name, ends[i] - name) : NULL;
        if (proof)
            return proof;
    }
    return NULL;
}
