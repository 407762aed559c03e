/*
 * None of the tensors of a packed weight holds its values, so arithmetic on one would give wrong
 * numbers with no other sign.
 */
#include "packed.h"

#include "floats.h"

/* What the codes must hold, where their ending is a common one. */
enum holding { ANYTHING, NARROW, SMALL_FLOATS };

/* A scheme shows in two endings of one stem. The second is NULL where one is proof enough. */
static const struct sign {
    const char *ending, *second;
    enum holding holding;
    enum family family;
    const char *plain_ending;
} signs[] = {
    {".qweight", NULL, ANYTHING, FAMILY_QWEIGHT, ".weight"},
    {".weight_packed", NULL, ANYTHING, FAMILY_COMPRESSED, ".weight"},
    {".weight", ".weight_scale_inv", NARROW, FAMILY_SCALED, ".weight"},
    {".weight", ".weight_scale", NARROW, FAMILY_SCALED, ".weight"},
    {".weight", ".qscale_weight", NARROW, FAMILY_SCALED, ".weight"}, /* Mistral */
    {".weight", ".scale_weight", NARROW, FAMILY_SCALED, ".weight"},  /* ComfyUI */
    {".weight", ".scale", NARROW, FAMILY_SCALED, ".weight"},         /* DeepSeek */
    {".weight", ".scales", NARROW, FAMILY_MLX, ".weight"},
    {".weight", ".weight.absmax", ANYTHING, FAMILY_BITSANDBYTES_4, ".weight"},
    {".weight", ".weight.quant_map", ANYTHING, FAMILY_BITSANDBYTES_4, ".weight"},
    {".weight", ".SCB", NARROW, FAMILY_BITSANDBYTES_8, ".weight"},
    {"_blocks", "_scales", NARROW, FAMILY_MXFP4, ""},
    {".blocks", ".scales", NARROW, FAMILY_MXFP4, ""},    /* as OpenAI lays it out */
    {"", "_scale_inv", SMALL_FLOATS, FAMILY_SCALED, ""}, /* stacked experts */
    {"", "_scale", SMALL_FLOATS, FAMILY_SCALED, ""},
    {"", "_weight_scale", SMALL_FLOATS, FAMILY_SCALED, ""},
};

const char *const packed_endings[] = {
    ".weight_scale_inv", ".weight_scale", ".qscale_weight", ".scale_weight", ".scale", ".scales",
    ".SCB", "_scales", "_scale_inv", "_scale", "_weight_scale", ".weight_scale_2",
    ".weight_global_scale", ".weight_zero_point", ".weight_g_idx", ".weight_shape", ".qzeros",
    ".g_idx", ".weight.absmax", ".weight.quant_map", ".weight.nested_absmax",
    ".weight.nested_quant_map", ".weight.quant_state.bitsandbytes__nf4",
    ".weight.quant_state.bitsandbytes__fp4",
    /* No scheme here reads these, so a weight that has one is left as it is. */
    ".biases", ".pre_quant_scale", ".weight_offset", ".svdquant_lora_a", NULL};

/* The longest name that can be part of a scheme. It bounds the work for each name. */
#define STEM_MAX 1024
#define ENDING_MAX 48

static const ztfs_object *find_ending(const ztfs_model *owner, const char *stem, size_t length,
                                      const char *ending)
{
    char name[STEM_MAX + ENDING_MAX];
    if (length > STEM_MAX)
        return NULL;
    memcpy(name, stem, length);
    memcpy(name + length, ending, strlen(ending) + 1);
    return ztfs_find(owner, name);
}

const ztfs_object *packed_sibling(const struct packed *packed, const char *ending)
{
    return find_ending(packed->owner, packed->codes->name, packed->stem_length, ending);
}

static bool may_be_codes(const ztfs_object *object, enum holding holding)
{
    if (holding == ANYTHING || !is_dense(object))
        return holding == ANYTHING;
    bool small_floats = object->parts->type && codec_of(object);
    return small_floats || (holding == NARROW && !codec_of(object));
}

/* Whether the first `length` bytes of `name` are the stem of a packed weight. */
static bool find_stem(struct packed *out, const ztfs_model *owner, const char *name, size_t length)
{
    const ztfs_object *codes = NULL;
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        if (sign == signs || strcmp(sign->ending, sign[-1].ending) != 0)
            codes = find_ending(owner, name, length, sign->ending);
        if (!codes || !may_be_codes(codes, sign->holding))
            continue;
        const ztfs_object *proof =
            sign->second ? find_ending(owner, name, length, sign->second) : codes;
        if (proof) {
            *out = (struct packed){owner, sign->family, codes, proof, length, sign->plain_ending};
            return true;
        }
    }
    return false;
}

bool packed_find(struct packed *out, const ztfs_model *owner, const ztfs_object *object)
{
    const char *name = object->name, *tried = NULL;
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        if (same_text(tried, sign->ending) || !text_ends_with(name, sign->ending) ||
            !may_be_codes(object, sign->holding))
            continue;
        tried = sign->ending;
        if (find_stem(out, owner, name, strlen(name) - strlen(tried)) && out->codes == object)
            return true;
    }
    return false;
}

const ztfs_object *packing_of(const ztfs_model *owner, const char *name)
{
    const char *dot = strrchr(name, '.'), *last = dot ? dot : name, *low_line = strrchr(last, '_');
    if (same_text(dot, ".bias") || same_text(low_line, "_bias"))
        return NULL;
    const char *ends[] = {dot,
                          low_line,
                          strstr(name, ".weight."),
                          strstr(last, "_scale_inv"),
                          strstr(last, "_weight_scale"),
                          name + strlen(name)};
    struct packed packed;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (ends[i] && find_stem(&packed, owner, name, ends[i] - name))
            return packed.proof;
    const ztfs_object *object = ztfs_find(owner, name);
    return object ? packed_parted_from(owner, object) : NULL;
}

int packed_part(ztfs_model *model, const ztfs_storage *storage, const ztfs_object *partner,
                ztfs_error *error)
{
    if (model_state(model, storage)) /* tied weights share one */
        return 0;
    return model_keep_state(model, storage, (void *)partner, error);
}

const ztfs_object *packed_parted_from(const ztfs_model *owner, const ztfs_object *object)
{
    const ztfs_object *partner = NULL;
    for (; owner && !partner && object->part_count == 1; owner = owner->parent)
        partner = model_state(owner, object->parts->storage);
    return partner;
}

int packed_refuse_parted(const ztfs_model *owner, const ztfs_object *object, ztfs_error *error)
{
    const ztfs_object *partner = packed_parted_from(owner, object);
    if (partner)
        return fail(error, EINVAL,
                    "an earlier step has parted '%.200s' from '%.200s'; put dequant= before it",
                    object->name, partner->name);
    return 0;
}
