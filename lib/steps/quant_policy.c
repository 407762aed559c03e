/* The same choices as llama.cpp's src/llama-quant.cpp makes, written as a table of rules. */
#include "quant_policy.h"

#include "encoding/cbor.h"
#include "model/ggml_types.h"
#include "model/llama_types.h"

#include <stdio.h>

const struct quant_mix quant_mixes[] = {
    {"q8_0", 7, "q8_0"},
    {"q6_k", 18, "q6_k"},
    {"q5_k_m", 17, "q5_k"},
    {"q5_k_s", 16, "q5_k"},
    {"q4_k_m", 15, "q4_k"},
    {"q4_k_s", 14, "q4_k"},
    {"q4_0", 2, "q4_0"},
    {"q3_k_m", 12, "q3_k"},
    {"iq4_xs", 30, "iq4_xs"},
    {"iq4_nl", 25, "iq4_nl"},
    {0},
};

enum role { OTHER, OUTPUT, VALUES, KEYS, ATTENTION_OUTPUT, FFN_DOWN, ROLES };

/* What may be true of a tensor. Its place is among the tensors of its role, or among the layers. */
enum {
    FALCON = 1 << 0,
    EIGHT_EXPERTS = 1 << 1,
    SEVENTY_BILLION = 1 << 2,
    GROUPED_HEADS = 1 << 3, /* four or more share their keys and values */
    IMPORTANCE = 1 << 4,
    FIRST_TWO = 1 << 5,
    FIRST_FOUR = 1 << 6,
    FIRST_EIGHTH = 1 << 7,
    FIRST_SIXTEENTH = 1 << 8,
    FAVOURED = 1 << 9, /* in the first or the last eighth, or every third between them */
    RAGGED = 1 << 10,  /* its rows are not whole blocks of the mix's own type */
};

/* The first that fits counts. */
static const struct quant_rule {
    enum role role;
    const char *mixes; /* NULL for all */
    unsigned when, unless;
    const char *type;
} rules[] = {
    {OUTPUT, "q8_0", 0, 0, "q8_0"},
    {OUTPUT, NULL, 0, FALCON | RAGGED, "q6_k"},
    {OUTPUT, NULL, 0, 0, "q8_0"},

    {VALUES, NULL, EIGHT_EXPERTS, 0, "q8_0"},
    {VALUES, "q4_k_m q5_k_m", FAVOURED, 0, "q6_k"},
    {VALUES, "q3_k_m q4_k_s q4_k_m", SEVENTY_BILLION, 0, "q5_k"},
    {VALUES, "q4_k_s", FIRST_FOUR, 0, "q5_k"},
    {VALUES, "q3_k_m", FIRST_TWO, 0, "q5_k"},
    {VALUES, "q3_k_m", 0, 0, "q4_k"},
    {VALUES, "iq4_nl iq4_xs", GROUPED_HEADS, 0, "q5_k"},

    {KEYS, NULL, EIGHT_EXPERTS, 0, "q8_0"},

    {ATTENTION_OUTPUT, "q3_k_m q4_k_s q4_k_m iq4_nl iq4_xs", EIGHT_EXPERTS, FALCON, "q5_k"},
    {ATTENTION_OUTPUT, "q3_k_m", 0, FALCON, "q4_k"},

    {FFN_DOWN, "q4_k_m", FALCON | FIRST_SIXTEENTH, 0, "q6_k"},
    {FFN_DOWN, "q4_k_m", FALCON | FAVOURED, 0, "q5_k"},
    {FFN_DOWN, "q4_k_m q5_k_m", FAVOURED, 0, "q6_k"},
    {FFN_DOWN, "q4_k_s", FIRST_EIGHTH, FALCON, "q5_k"},
    {FFN_DOWN, "q3_k_m", FIRST_SIXTEENTH, 0, "q5_k"},
    {FFN_DOWN, "q3_k_m", FAVOURED, 0, "q4_k"},
    {FFN_DOWN, "q3_k_m", 0, FALCON, "q4_k"},
    {FFN_DOWN, "iq4_nl iq4_xs", FIRST_EIGHTH, IMPORTANCE, "q5_k"},
    {FFN_DOWN, "q4_0", FIRST_EIGHTH | IMPORTANCE, 0, "q4_1"},
};

/* For rows that are not whole blocks of 256. */
static const struct {
    const char *type, *instead;
} fallbacks[] = {
    {"q3_k", "q4_0"}, {"q4_k", "q5_0"}, {"q5_k", "q5_1"}, {"q6_k", "q8_0"}, {"iq4_xs", "iq4_nl"},
};

/* ---- The model ----------------------------------------------------------------------------- */

struct quant_survey {
    ztfs_bytes architecture;
    unsigned facts;
    uint64_t layers, experts, values;
    bool tied;
};

/* ARCHITECTURE.key, or the first layer's if that is a list. Zero if there is none. */
static uint64_t count_of(const ztfs_model *model, ztfs_bytes architecture, const char *key)
{
    char name[300];
    snprintf(name, sizeof name, "%.*s.%s", BYTES_ARG(architecture), key);
    ztfs_bytes value = cbor_get(model->info.attributes, name);
    struct cbor_items layers = cbor_items(value);
    cbor_next(&layers, &value);
    uint64_t count = 0;
    cbor_uint(value, &count);
    return count;
}

static enum role role_of(const char *name, bool tied)
{
    static const struct {
        const char *part;
        enum role role;
    } roles[] = {
        {"attn_v.weight", VALUES},    {"attn_qkv.weight", VALUES},
        {"attn_kv_b.weight", VALUES}, {"attn_qkv_gate.weight", VALUES},
        {"attn_k.weight", KEYS},      {"attn_output.weight", ATTENTION_OUTPUT},
        {"ffn_down", FFN_DOWN},
    };
    if (same_text(name, "token_embd.weight") || same_text(name, "per_layer_token_embd.weight"))
        return tied ? OUTPUT : OTHER;
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strstr(name, roles[i].part))
            return roles[i].role;
    return same_text(name, "output.weight") ? OUTPUT : OTHER;
}

/* llama.cpp tells a model's size from its number of layers. */
static bool has_70_billion(const struct quant_survey *survey, bool shares_heads)
{
    ztfs_bytes name = survey->architecture;
    if (bytes_are(name, "jais2"))
        return survey->layers == 68;
    if (bytes_are(name, "llama") || bytes_are(name, "llama-embed"))
        return survey->layers == 80 && shares_heads;
    return survey->layers == 80 &&
           (bytes_are(name, "qwen2") || bytes_are(name, "deci") || bytes_are(name, "olmo"));
}

static struct quant_survey survey_of(const ztfs_model *model)
{
    ztfs_bytes architecture = llama_architecture(model);
    struct quant_survey survey = {
        .architecture = architecture,
        .layers = count_of(model, architecture, "block_count"),
        .experts = count_of(model, architecture, "expert_count"),
        .tied = !ztfs_find(model, "output.weight"),
    };
    uint64_t heads = count_of(model, architecture, "attention.head_count");
    uint64_t shared = count_of(model, architecture, "attention.head_count_kv");
    survey.facts = (bytes_are(architecture, "falcon") ? FALCON : 0) |
                   (survey.experts == 8 ? EIGHT_EXPERTS : 0) |
                   (shared > 0 && heads / shared >= 4 ? GROUPED_HEADS : 0) |
                   (has_70_billion(&survey, shared > 0 && shared != heads) ? SEVENTY_BILLION : 0);
    for (size_t i = 0; i < model->info.object_count; i++)
        survey.values += role_of(model->info.objects[i]->name, survey.tied) == VALUES;
    return survey;
}

/* ---- Its tensors --------------------------------------------------------------------------- */

static unsigned facts_of_place(uint64_t place, uint64_t count)
{
    bool favoured = place < count / 8 || place >= 7 * count / 8 || (place - count / 8) % 3 == 2;
    return (place < 2 ? FIRST_TWO : 0) | (place < 4 ? FIRST_FOUR : 0) |
           (place < count / 8 ? FIRST_EIGHTH : 0) | (place < count / 16 ? FIRST_SIXTEENTH : 0) |
           (favoured ? FAVOURED : 0);
}

static bool has_whole_blocks(const ztfs_object *matrix, const char *type)
{
    return matrix->shape[matrix->rank - 1] % ggml_type_by_name(bytes_of(type))->elems_per_block ==
           0;
}

static const char *type_for(const ztfs_object *matrix, const struct quant_mix *mix, enum role role,
                            unsigned facts)
{
    facts |= has_whole_blocks(matrix, mix->type) ? 0 : RAGGED;
    const char *type = mix->type;
    for (const struct quant_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->role == role && (!rule->mixes || strstr(rule->mixes, mix->name)) &&
            (facts & rule->when) == rule->when && !(facts & rule->unless)) {
            type = rule->type;
            break;
        }
    }
    for (size_t i = 0; i < COUNT_OF(fallbacks); i++)
        if (same_text(fallbacks[i].type, type) && !has_whole_blocks(matrix, type))
            type = fallbacks[i].instead;
    return has_whole_blocks(matrix, type) ? type : "f16";
}

struct visit {
    long layer; /* or -1 */
    size_t index;
};

/* The objects are in order of name already. */
static int by_layer(const void *first, const void *second)
{
    const struct visit *a = first, *b = second;
    if (a->layer != b->layer)
        return a->layer < b->layer ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

int quant_choose_types(const char **types, const ztfs_model *model, const struct quant_mix *mix,
                       bool has_importance, ztfs_error *error)
{
    const ztfs_info *info = &model->info;
    AUTO_FREE struct visit *visits = calloc(info->object_count + 1, sizeof *visits);
    if (!visits)
        return fail_memory(error);
    for (size_t i = 0; i < info->object_count; i++) {
        const char *name = info->objects[i]->name;
        visits[i] = (struct visit){strncmp(name, "blk.", 4) ? -1 : strtol(name + 4, NULL, 10), i};
    }
    qsort(visits, info->object_count, sizeof *visits, by_layer);

    struct quant_survey survey = survey_of(model);
    uint64_t seen[ROLES] = {0};
    for (const struct visit *at = visits; at < visits + info->object_count; at++) {
        const ztfs_object *object = info->objects[at->index];
        if (!text_ends_with(object->name, "weight") ||
            !llama_allows_blocks(survey.architecture, object))
            continue;
        enum role role = role_of(object->name, survey.tied);
        uint64_t place = seen[role]++;
        if (role == FFN_DOWN && survey.experts > 1)
            place = (uint64_t)at->layer;
        unsigned facts = survey.facts | (has_importance ? IMPORTANCE : 0) |
                         facts_of_place(place, role == VALUES ? survey.values : survey.layers);
        types[at->index] = type_for(object, mix, role, facts);
    }
    return 0;
}
