#include "signs.h"

#include "numeric/floats.h"

#define NEIGHBOURS_MAX 64 /* tensors of one module, among which to look for a scale */

/* What the codes must hold, where the endings are common ones. */
enum holding { ANYTHING, NARROW, SMALL_FLOATS, BYTES_OR_SMALL_FLOATS, GGUF_WEIGHT };

#define ENDING(text) text, sizeof(text) - 1

/* A scheme shows in the ending of one tensor, if its stem also has codes. The first fit wins. */
static const struct sign {
    const char *ending;
    size_t length;
    const char *codes;
    enum holding holding;
    enum scheme scheme;
    const char *plain_ending;
} signs[] = {
    {ENDING(".qweight"), ".qweight", ANYTHING, SCHEME_QWEIGHT, ".weight"},
    {ENDING(".weight_packed"), ".weight_packed", ANYTHING, SCHEME_COMPRESSED, ".weight"},
    {ENDING(".weight_scale_inv"), ".weight", ANYTHING, SCHEME_SCALED, ".weight"},
    {ENDING(".weight_scale"), ".weight", NARROW, SCHEME_SCALED, ".weight"},
    {ENDING(".qscale_weight"), ".weight", NARROW, SCHEME_SCALED, ".weight"},  /* Mistral */
    {ENDING(".scale_weight"), ".weight", ANYTHING, SCHEME_SCALED, ".weight"}, /* ComfyUI, kohya */
    {ENDING(".comfy_quant"), ".weight", ANYTHING, SCHEME_SCALED, ".weight"},
    {ENDING(".scale"), ".weight", NARROW, SCHEME_SCALED, ".weight"}, /* DeepSeek */
    {ENDING(".scale"), ".weight", GGUF_WEIGHT, SCHEME_GGUF, ".weight"},
    {ENDING(".scales"), ".weight", NARROW, SCHEME_MLX, ".weight"},
    {ENDING(".weight.absmax"), ".weight", ANYTHING, SCHEME_BITSANDBYTES_4, ".weight"},
    {ENDING(".weight.quant_map"), ".weight", ANYTHING, SCHEME_BITSANDBYTES_4, ".weight"},
    {ENDING(".SCB"), ".weight", NARROW, SCHEME_BITSANDBYTES_8, ".weight"},
    {ENDING("_scales"), "_blocks", NARROW, SCHEME_MXFP4, ""},
    {ENDING(".scales"), ".blocks", NARROW, SCHEME_MXFP4, ""},    /* as OpenAI lays it out */
    {ENDING("_scale_inv"), "", SMALL_FLOATS, SCHEME_SCALED, ""}, /* stacked experts */
    {ENDING("_weight_scale"), "", BYTES_OR_SMALL_FLOATS, SCHEME_SCALED, ""},
    {ENDING("_scale"), "", SMALL_FLOATS, SCHEME_SCALED, ""},
};

/* ---- Stems --------------------------------------------------------------------------------- */

/* The first of the run whose name, from `skip` on and cut to the text's length, is not less. */
static const ztfs_object *const *bound(struct object_run run, size_t skip, ztfs_bytes text,
                                       bool past_equal)
{
    while (run.first < run.end) {
        const ztfs_object *const *middle = run.first + (run.end - run.first) / 2;
        if (strncmp((*middle)->name + skip, (const char *)text.data, text.size) < (int)past_equal)
            run.first = middle + 1;
        else
            run.end = middle;
    }
    return run.first;
}

static struct object_run narrowed(struct object_run run, ztfs_bytes stem)
{
    run.first = bound(run, 0, stem, false);
    run.end = bound(run, 0, stem, true);
    return run;
}

struct object_run objects_with_stem(const ztfs_model *model, ztfs_bytes stem)
{
    const ztfs_info *all = &model->info;
    return narrowed((struct object_run){all->objects, all->objects + all->object_count}, stem);
}

struct object_run objects_around(const ztfs_model *model, size_t place, size_t length)
{
    const ztfs_object *const *all = model->info.objects;
    const char *name = all[place]->name;
    size_t back = 1, on = 1, left = model->info.object_count - place;
    while (back <= place && strncmp(all[place - back]->name, name, length) == 0)
        back *= 2;
    while (on < left && strncmp(all[place + on]->name, name, length) == 0)
        on *= 2;
    struct object_run run = {all + place - min_u64(back - 1, place),
                             all + place + min_u64(on, left)};
    return back <= 2 && on <= 2 ? run : narrowed(run, (ztfs_bytes){(const uint8_t *)name, length});
}

const ztfs_object *object_with_ending(struct object_run run, size_t stem_length, const char *ending)
{
    const ztfs_object *const *at = bound(run, stem_length, bytes_of(ending), false);
    return at < run.end && strcmp((*at)->name + stem_length, ending) == 0 ? *at : NULL;
}

/* A module's tensors follow a dot. Stacked experts are no module, and theirs follow a low line. */
bool is_member_ending(const struct packing *packing, const char *ending)
{
    char joint = packing->codes->name[packing->stem_length];
    if (text_ends_with(ending, "bias"))
        return false;
    return *ending == '.' || (joint != '.' && (*ending == '_' || *ending == '/' || !*ending));
}

/* ---- Types --------------------------------------------------------------------------------- */

static bool holds_small_floats(const ztfs_object *object)
{
    return is_dense(object) && object->parts->type && codec_of(object);
}

/* Those of 64 bits are positions or counters. */
static bool holds_small_integers(const ztfs_object *object, size_t most_bytes)
{
    return ztfs_dtype_width(object->parts->dtype) <= most_bytes && !object->parts->type &&
           object->parts->dtype != ZTFS_F32 && object->parts->dtype != ZTFS_F16 &&
           object->parts->dtype != ZTFS_BF16 && is_dense(object);
}

/* Gemma 4 has a parameter of its own for each expert, under the name of such a factor. */
static bool is_gguf_factor(const ztfs_model *model, const ztfs_object *codes,
                           const ztfs_object *factor)
{
    if (!codec_of(codes) || codes->rank < 2)
        return false;
    if (codec_of(codes) == codec_named("nvfp4"))
        return true;
    if (!holds_blocks(codes) && !same_text(model->info.format, "gguf"))
        return false;
    return codes->rank == 2 ? elements_of(factor) == 1
                            : !text_ends_with(factor->name, "ffn_down_exps.scale");
}

static bool may_be_codes(const ztfs_model *model, const ztfs_object *codes,
                         const ztfs_object *scales, enum holding holding)
{
    switch (holding) {
    case NARROW:
        return holds_small_floats(codes) || (is_dense(codes) && !codec_of(codes));
    case SMALL_FLOATS:
        return holds_small_floats(codes);
    case BYTES_OR_SMALL_FLOATS:
        return holds_small_floats(codes) || holds_small_integers(codes, 1);
    case GGUF_WEIGHT:
        return is_gguf_factor(model, codes, scales);
    default:
        return true;
    }
}

/* ---- Schemes ------------------------------------------------------------------------------- */

static bool has_sign(const char *name, size_t length, const struct sign *sign)
{
    return length >= sign->length && name[length - sign->length] == sign->ending[0] &&
           memcmp(name + length - sign->length, sign->ending, sign->length) == 0;
}

/* A weight may show several signs, and which tensor is met first must not matter. */
static bool find_sign(struct packing *out, const ztfs_model *model, size_t place, size_t length)
{
    ztfs_bytes stem = {(const uint8_t *)model->info.objects[place]->name, length};
    struct object_run run = objects_around(model, place, length);
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        const ztfs_object *scales = object_with_ending(run, stem.size, sign->ending);
        const ztfs_object *codes = scales ? object_with_ending(run, stem.size, sign->codes) : NULL;
        if (codes && may_be_codes(model, codes, scales, sign->holding)) {
            *out = (struct packing){.scheme = sign->scheme,
                                    .codes = codes,
                                    .scales = scales,
                                    .stem_length = stem.size,
                                    .plain_ending = sign->plain_ending,
                                    .origin = model,
                                    .original_stem = stem};
            return true;
        }
    }
    return false;
}

bool shows_known_scheme(struct packing *out, const ztfs_model *model, size_t place)
{
    const char *name = model->info.objects[place]->name;
    size_t length = strlen(name);
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++)
        if (has_sign(name, length, sign) && find_sign(out, model, place, length - sign->length))
            return true;
    return false;
}

static bool has_any(const char *text, const char *const *words)
{
    while (*words && !strstr(text, *words))
        words++;
    return *words != NULL;
}

static bool is_named_as_scale(const char *ending)
{
    static const char *const words[] = {"scale",    "zero", "absmax", "codebook",
                                        "centroid", "lut",  "quant",  NULL};
    return has_any(ending, words);
}

static const char *last_word(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot : name;
}

/* Masks and tables are integers too, and a model that is all FP8 has more than weights in it. */
static bool looks_like_codes(const ztfs_object *object)
{
    static const char *const others[] = {"bias", "mask", "ids", "index", "scale", "zero", NULL};
    if (object->rank < 2 || !(holds_small_integers(object, 4) ||
                              (holds_small_floats(object) && strstr(object->name, "weight"))))
        return false;
    return !has_any(last_word(object->name), others);
}

/* The module of a name, which is all of it up to ".weight." if a weight was split into pieces. */
static size_t module_length(const char *name)
{
    const char *end = strstr(name, ".weight.");
    for (const char *joint = "./_"; !end && *joint; joint++)
        end = strrchr(name, *joint);
    return end ? (size_t)(end - name) : strlen(name);
}

bool shows_unknown_scheme(struct packing *out, const ztfs_model *model, size_t place)
{
    const ztfs_object *object = model->info.objects[place];
    if (!looks_like_codes(object))
        return false;
    ztfs_bytes stem = {(const uint8_t *)object->name, module_length(object->name)};
    *out = (struct packing){.codes = object,
                            .stem_length = stem.size,
                            .plain_ending = ".weight",
                            .origin = model,
                            .original_stem = stem};
    struct object_run run = objects_around(model, place, stem.size);
    if (run.end - run.first > NEIGHBOURS_MAX)
        return false;
    /* A module of torch that has no weight of floats must have made one of what it does have. */
    const ztfs_object *weight = object_with_ending(run, stem.size, ".weight");
    bool lacks_weight =
        object->name[stem.size] == '.' && !codec_of(object) && (!weight || !codec_of(weight));
    for (; run.first < run.end; run.first++) {
        const ztfs_object *other = *run.first;
        const char *ending = other->name + stem.size;
        if (other == object || !is_member_ending(out, ending))
            continue;
        bool is_own = *ending == '.' && !strchr(ending + 1, '.');
        if (is_named_as_scale(ending) || (lacks_weight && is_own && codec_of(other)))
            out->scales = other;
    }
    return out->scales != NULL;
}

bool looks_quantized(const ztfs_object *object)
{
    static const char *const parts[] = {"weight_scale",
                                        "weight_zero",
                                        "weight_global",
                                        "scale_inv",
                                        "quant_scale",
                                        "qzeros",
                                        ".scales",
                                        "g_idx",
                                        "absmax",
                                        "SCB",
                                        "rotation",
                                        "hadamard",
                                        NULL};
    const char *word = last_word(object->name);
    if (has_any(word, parts))
        return true;
    /* Wider integers may be a table, such as one from tokens to experts. */
    return (object->rank >= 2 && holds_small_floats(object)) ||
           (looks_like_codes(object) &&
            (holds_small_integers(object, 1) || strstr(word, "weight")));
}

bool is_activation_divisor(const char *name)
{
    static const char *const endings[] = ACTIVATION_DIVISORS;
    return text_ends_with(name, endings[0]) || text_ends_with(name, endings[1]);
}
