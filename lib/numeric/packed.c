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
    enum packed_kind family;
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

/* How many of the sorted objects have names that, from `skip` on and cut to `length`, are less. */
static size_t count_below(const ztfs_object *const *objects, size_t count, size_t skip,
                          const char *text, size_t length, bool or_equal)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (strncmp(objects[middle]->name + skip, text, length) < (int)or_equal)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

const ztfs_object *packed_sibling(const struct packed *packed, const char *ending)
{
    size_t stem = packed->stem_length, count = packed->kin_count;
    size_t at = count_below(packed->kin, count, stem, ending, SIZE_MAX / 2, false);
    return at < count && strcmp(packed->kin[at]->name + stem, ending) == 0 ? packed->kin[at] : NULL;
}

static int compare_with_name(const void *name, const void *object)
{
    return strcmp(name, (*(const ztfs_object *const *)object)->name);
}

size_t packed_index_of(const struct packed *packed, const ztfs_object *object)
{
    const ztfs_object *const *place =
        bsearch(object->name, packed->kin, packed->kin_count, sizeof(void *), compare_with_name);
    return place - packed->owner->info.objects;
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
    const ztfs_info *all = &owner->info;
    size_t first = count_below(all->objects, all->object_count, 0, name, length, false);
    size_t end = count_below(all->objects, all->object_count, 0, name, length, true);
    if (first == end)
        return false;
    *out = (struct packed){.owner = owner,
                           .stem_length = length,
                           .kin = all->objects + first,
                           .kin_count = end - first};
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        if (sign == signs || strcmp(sign->ending, sign[-1].ending) != 0)
            out->codes = packed_sibling(out, sign->ending);
        if (!out->codes || !may_be_codes(out->codes, sign->holding))
            continue;
        out->proof = sign->second ? packed_sibling(out, sign->second) : out->codes;
        out->family = sign->family;
        out->plain_ending = sign->plain_ending;
        if (out->proof)
            return true;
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

/* Every packed weight has a tensor of which this is true, and most plain models have none. */
static bool hints_at_packing(const ztfs_object *object)
{
    bool narrow = may_be_codes(object, NARROW);
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        bool by_name = sign->holding == ANYTHING;
        if ((by_name || (narrow && may_be_codes(object, sign->holding))) &&
            text_ends_with(object->name, by_name && sign->second ? sign->second : sign->ending))
            return true;
    }
    return false;
}

/* One pass, whose answer is kept, spares a plain model a dozen searches for each tensor. */
bool may_have_packed(const ztfs_model *owner)
{
    if (owner->packed == PACKED_UNASKED) {
        bool any = false;
        for (size_t i = 0; !any && i < owner->info.object_count; i++)
            any = hints_at_packing(owner->info.objects[i]);
        ((ztfs_model *)owner)->packed = any ? PACKED_PERHAPS : PACKED_NOTHING;
    }
    return owner->packed == PACKED_PERHAPS;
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
    for (size_t i = 0; i < COUNT_OF(ends) && may_have_packed(owner); i++)
        if (ends[i] && find_stem(&packed, owner, name, ends[i] - name))
            return packed.proof;
    const ztfs_object *object = owner->parent ? ztfs_find(owner, name) : NULL; /* steps part */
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
