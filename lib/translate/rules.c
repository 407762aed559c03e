/* Matching names against the patterns of an architecture's tables, and filling those in. */
#include "translation.h"

#define DIGITS_MAX 9

static const char *after(const char *text, const char *start)
{
    return bytes_start_with(bytes_of(text), start) ? text + strlen(start) : NULL;
}

/* Checkpoints put a text model under any of these, in any order. The first is PEFT's. */
static const char *without_wrappers(const char *name)
{
    static const char *const wrappers[] = {"base_model.", "model.",       "language_model.",
                                           "text_model.", "transformer.", "bert."};
    for (size_t i = 0; i < COUNT_OF(wrappers);) {
        const char *rest = after(name, wrappers[i]);
        name = rest ? rest : name;
        i = rest ? 1 : i + 1;
    }
    return name;
}

static const char *layers_of(const struct gguf_architecture *architecture, enum naming naming)
{
    return naming == NAMING_HF ? architecture->layers : "blk.";
}

static const char *after_number(const char *text, uint64_t *number)
{
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (digits == 0 || digits > DIGITS_MAX || (digits > 1 && *text == '0'))
        return NULL;
    *number = strtoull(text, NULL, 10);
    return text + digits;
}

static bool matches(struct name_parts *parts, const char *pattern, const char *name,
                    const char *layers)
{
    *parts = (struct name_parts){0};
    for (; pattern && *pattern && name; pattern++) {
        const char *start = name;
        if (*pattern == '*') {
            parts->ending = name;
            return is_one_of(name, "weight bias");
        }
        if (*pattern == '#') {
            name = after_number(after(name, layers), &parts->layer);
        } else if (*pattern == '%') {
            name = after_number(name, &parts->expert);
            parts->expert_digits = (ztfs_bytes){(const uint8_t *)start, name ? name - start : 0};
        } else {
            name = *name == *pattern ? name + 1 : NULL;
        }
    }
    return pattern && name && !*name;
}

const struct tensor_rule *rule_for(struct name_parts *parts,
                                   const struct gguf_architecture *architecture, const char *name,
                                   enum naming naming)
{
    const char *layers = layers_of(architecture, naming), *bare = without_wrappers(name);
    for (size_t i = 0; i < COUNT_OF(architecture->tensors); i++)
        for (const struct tensor_rule *rule = architecture->tensors[i]; rule && rule->hf; rule++)
            if (naming == NAMING_HF ? matches(parts, rule->hf, bare, layers)
                                    : matches(parts, rule->gguf, name, layers) ||
                                          matches(parts, rule->other, name, layers))
                return rule;
    return NULL;
}

const char *rule_name(struct translation *how, const char *pattern, const struct name_parts *parts,
                      enum naming naming)
{
    AUTO_BUFFER struct buffer name = {0};
    if (naming == NAMING_HF && !after(pattern, "lm_head."))
        buffer_printf(&name, "%s", how->architecture->prefix);
    for (; *pattern; pattern++) {
        if (*pattern == '#')
            buffer_printf(&name, "%s%" PRIu64, layers_of(how->architecture, naming), parts->layer);
        else if (*pattern == '%')
            buffer_printf(&name, "%" PRIu64, parts->expert);
        else if (*pattern == '*')
            buffer_printf(&name, "%s", parts->ending);
        else
            buffer_put(&name, pattern, 1);
    }
    const char *kept = name.failed ? NULL : model_text(how->model, buffer_bytes(&name));
    if (!kept)
        translation_check(how, fail_memory(how->error));
    return kept ? kept : "";
}

static bool starts_like(const char *name, const char *pattern, const char *layers)
{
    if (!pattern)
        return false;
    return *pattern == '#' ? after(name, layers) != NULL
                           : strncmp(name, pattern, strcspn(pattern, ".") + 1) == 0;
}

bool has_names(const ztfs_model *model, const struct gguf_architecture *architecture,
               enum naming naming)
{
    for (size_t i = 0; i < model->info.object_count; i++) {
        const char *name = without_wrappers(model->info.objects[i]->name);
        for (size_t j = 0; j < COUNT_OF(architecture->tensors); j++)
            for (const struct tensor_rule *rule = architecture->tensors[j]; rule && rule->hf;
                 rule++)
                if (starts_like(name, naming == NAMING_HF ? rule->hf : rule->gguf,
                                layers_of(architecture, naming)))
                    return true;
    }
    return false;
}
