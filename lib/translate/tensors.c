/* Applying an architecture's rules to each tensor, in either direction. */
#include "model/ggml_types.h"
#include "model/llama_types.h"
#include "translation.h"

#define VECTOR_MAX 65536 /* elements of one that is made from the settings */

struct tensor_walk {
    struct translation *how;
    const ztfs_model *from, *undone;
    bool has_keys;
    struct table added; /* for each new name, the name that it came from */
    struct tally towers, drafts, kept;
};

/* The tensors that one rule takes together: a layer's experts, a gate and its up, or just one. */
struct rule_inputs {
    const ztfs_object **objects;
    size_t count;
};

/* ---- Adding -------------------------------------------------------------------------------- */

static void add_array(struct translation *how, const char *name, struct array array)
{
    ztfs_object like = {.name = name, .shape = array.shape, .rank = array.rank};
    const struct codec *f32 = codec_named("f32");
    if (how->to == NAMING_GGUF && same_text(llama_required_type(&like), "f32") &&
        array.codec != f32) {
        array_decode(how, &array);
        array.codec = f32;
    }
    if (how->failed)
        return;
    if (!array.is_values) {
        translation_check(
            how, model_add_floats(how->model, &like, array.codec, array.storage, how->error));
        return;
    }
    if (ggml_type_by_name(bytes_of(codec_name(array.codec)))->layout)
        array.codec = codec_can_encode(codec_named("q8_0"), &like) ? codec_named("q8_0") : f32;
    translation_check(
        how, step_add_values_as(how->model, &like, array.storage, array.codec, NULL, how->error));
}

void add_vector(struct translation *how, const char *name, uint64_t length, element_maker *make)
{
    if (length == 0 || length > VECTOR_MAX)
        translation_refuse(how, "'%s' would have %" PRIu64 " elements", name, length);
    AUTO_BUFFER struct buffer values = {0};
    for (uint64_t i = 0; i < length && !how->failed; i++)
        buffer_put(&values, &(float){(float)make(how, i)}, sizeof(float));
    if (how->failed || !translation_check(how, values.failed ? fail_memory(how->error) : 0))
        return;
    struct array array = {name, {length}, 1, .codec = codec_named("f32")};
    array_set(how, &array, storage_memory(how->model, buffer_bytes(&values), how->error));
    add_array(how, name, array);
}

static bool claim_name(struct tensor_walk *walk, const char *name, const char *source)
{
    struct translation *how = walk->how;
    const char *rival = table_find(&walk->added, key_of_text(name));
    if (rival)
        translation_refuse(how, "'%.200s' and '%.200s' would both be named '%s'", rival, source,
                           name);
    if (how->failed)
        return false;
    struct table_link *link = model_alloc(how->model, 1, sizeof *link);
    if (link)
        table_add(&walk->added, link, key_of_text(name), (void *)source);
    return translation_check(how, link ? 0 : fail_memory(how->error));
}

/*
 * What the earlier translation had under this name, if no step has touched the inputs since. It is
 * taken back as it was, since an operation and its inverse may round, or cut through blocks.
 */
static const ztfs_object *original_of(const struct tensor_walk *walk, const char *name,
                                      struct rule_inputs inputs)
{
    for (size_t i = 0; walk->undone && i < inputs.count; i++)
        if (ztfs_find(walk->undone, inputs.objects[i]->name) != inputs.objects[i])
            return NULL;
    return walk->undone ? ztfs_find(walk->undone->parent, name) : NULL;
}

static void add_result(struct tensor_walk *walk, const char *name, struct array array,
                       struct rule_inputs inputs)
{
    struct translation *how = walk->how;
    if (how->failed || !array.storage || !claim_name(walk, name, array.name))
        return;
    const ztfs_object *original = original_of(walk, name, inputs);
    if (original)
        translation_check(how, model_add_object(how->model, original, how->error));
    else if (array.codec)
        add_array(how, name, array);
    else
        translation_refuse(how, "'%.200s' does not hold floats", array.name);
}

/* ---- To llama.cpp -------------------------------------------------------------------------- */

static const ztfs_object *find_expert(struct tensor_walk *walk, const char *sibling,
                                      const struct name_parts *parts, uint64_t expert)
{
    const char *digits = (const char *)parts->expert_digits.data;
    AUTO_FREE char *name = text_format("%.*s%" PRIu64 "%s", (int)(digits - sibling), sibling,
                                       expert, digits + parts->expert_digits.size);
    const ztfs_object *found = name ? ztfs_find(walk->from, name) : NULL;
    if (!found)
        translation_refuse(walk->how, "'%.200s' is missing", name ? name : "an expert");
    return found;
}

/* The first expert brings in the others. */
static void stack_experts(struct tensor_walk *walk, const ztfs_object *object,
                          const struct tensor_rule *rule, const struct name_parts *parts)
{
    struct translation *how = walk->how;
    uint64_t count = setting_size(how, "num_local_experts");
    if (parts->expert >= count)
        translation_refuse(how, "'%.200s' is beyond the %" PRIu64 " experts of the configuration",
                           object->name, count);
    if (how->failed || !find_expert(walk, object->name, parts, 0) || parts->expert > 0 ||
        count == 0)
        return;
    count = min_u64(count, walk->from->info.object_count + 1); /* one is then missing */
    AUTO_FREE const ztfs_object **objects = calloc(count, sizeof(ztfs_object *));
    AUTO_FREE struct array *arrays = calloc(count, sizeof *arrays);
    if (!objects || !arrays) {
        translation_check(how, fail_memory(how->error));
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        if (!(objects[i] = find_expert(walk, object->name, parts, i)))
            return;
        arrays[i] = array_of(how, objects[i]);
    }
    struct array stacked = array_stack(how, arrays, count);
    add_result(walk, rule_name(how, rule->gguf, parts, NAMING_GGUF), stacked,
               (struct rule_inputs){objects, count});
}

static void to_gguf(struct tensor_walk *walk, const ztfs_object *object,
                    const struct tensor_rule *rule, const struct name_parts *parts)
{
    struct translation *how = walk->how;
    struct array array = array_of(how, object);
    if (rule->change && !how->failed)
        rule->change(how, &array);
    if (rule->other && (array.rank < 2 || array.shape[1] % 2 != 0))
        translation_refuse(how, "the experts in '%.200s' do not have two halves", object->name);
    for (uint64_t half = 0; half < (rule->other ? 2 : 1) && !how->failed; half++) {
        struct array result = array;
        uint64_t rows = array.shape[1] / 2;
        if (rule->other)
            array_take(how, &result, 1, rule->alternate ? half : half * rows, rows,
                       rule->alternate ? 2 : 1);
        add_result(walk, rule_name(how, half ? rule->other : rule->gguf, parts, NAMING_GGUF),
                   result, (struct rule_inputs){&object, 1});
    }
}

/* ---- To transformers ----------------------------------------------------------------------- */

static void unstack_experts(struct tensor_walk *walk, const ztfs_object *object,
                            const struct tensor_rule *rule, struct name_parts parts)
{
    struct translation *how = walk->how;
    struct array stacked = array_of(how, object);
    if (stacked.rank != 3 || stacked.shape[0] != setting_size(how, "num_local_experts") ||
        stacked.shape[0] > ZTFS_MAX_OBJECTS)
        translation_refuse(how, "'%.200s' does not have one matrix for each expert", object->name);
    for (; parts.expert < stacked.shape[0] && !how->failed; parts.expert++) {
        struct array expert = stacked;
        array_take(how, &expert, 0, parts.expert, 1, 1);
        memmove(expert.shape, expert.shape + 1, --expert.rank * sizeof *expert.shape);
        add_result(walk, rule_name(how, rule->hf, &parts, NAMING_HF), expert,
                   (struct rule_inputs){&object, 1});
    }
}

/* Of two halves, the first brings in the other. Those that do not alternate never come here. */
static void to_hf(struct tensor_walk *walk, const ztfs_object *object,
                  const struct tensor_rule *rule, const struct name_parts *parts)
{
    struct translation *how = walk->how;
    const ztfs_object *objects[] = {object, NULL};
    for (size_t half = 0; rule->other && half < 2; half++) {
        const char *name = rule_name(how, half ? rule->other : rule->gguf, parts, NAMING_GGUF);
        if (!(objects[half] = ztfs_find(walk->from, name))) {
            translation_refuse(how, "'%s' is missing", name);
            return;
        }
    }
    if (objects[0] != object)
        return;
    struct array array = array_of(how, object);
    if (objects[1])
        array = array_alternate(how, (struct array[]){array, array_of(how, objects[1])});
    if (rule->change && !how->failed)
        rule->change(how, &array);
    add_result(walk, rule_name(how, rule->hf, parts, NAMING_HF), array,
               (struct rule_inputs){objects, objects[1] ? 2 : 1});
}

/* ---- Tensors that no rule knows ------------------------------------------------------------ */

/* A GGUF's own tensors, such as rope_freqs.weight, keep their names there and back. */
static void place_unknown(struct tensor_walk *walk, const ztfs_object *object)
{
    struct translation *how = walk->how;
    bool is_own = (walk->has_keys && bytes_start_with(bytes_of(object->name), "rope_")) ||
                  (walk->undone && ztfs_find(walk->undone->parent, object->name));
    if (how->to == NAMING_HF || is_own) {
        if (how->to == NAMING_HF)
            tally_add(&walk->kept, object->name);
        if (claim_name(walk, object->name, object->name))
            translation_check(how, model_add_object(how->model, object, how->error));
    } else if (llama_leaves_out(object->name)) {
        bool is_draft = bytes_start_with(bytes_of(object->name), "mtp.");
        tally_add(is_draft ? &walk->drafts : &walk->towers, object->name);
    } else if (translation_check(how, step_refuse_packed(walk->from, object->name, how->error))) {
        translation_refuse(how, "llama.cpp's %s has no tensor '%.200s'; drop= can leave it out",
                           how->architecture->name, object->name);
    }
}

static int note_unknown(struct tensor_walk *walk, ztfs_error *error)
{
    ztfs_model *model = walk->how->model;
    if (tally_note(&walk->towers, model, error,
                   "the GGUF has the text model alone, without the vision and audio towers") ||
        tally_note(&walk->drafts, model, error,
                   "the GGUF leaves out the layers that predict further tokens"))
        return -1;
    return walk->how->returns
               ? 0
               : tally_note(&walk->kept, model, error, "-o names=hf has no other name for");
}

void translate_tensors(struct translation *how, const ztfs_model *undone, bool has_keys)
{
    struct tensor_walk walk = {how, how->model->parent, undone, .has_keys = has_keys};
    enum naming from = how->to == NAMING_GGUF ? NAMING_HF : NAMING_GGUF;
    for (size_t i = 0; i < walk.from->info.object_count && !how->failed; i++) {
        const ztfs_object *object = walk.from->info.objects[i];
        struct name_parts parts;
        const struct tensor_rule *rule = rule_for(&parts, how->architecture, object->name, from);
        if (!rule)
            place_unknown(&walk, object);
        else if (strchr(rule->hf, '%') && from == NAMING_HF)
            stack_experts(&walk, object, rule, &parts);
        else if (strchr(rule->hf, '%'))
            unstack_experts(&walk, object, rule, parts);
        else if (rule->gguf)
            (from == NAMING_HF ? to_gguf : to_hf)(&walk, object, rule, &parts);
    }
    table_clear(&walk.added, NULL);
    if (!how->failed)
        translation_check(how, note_unknown(&walk, how->error));
}
