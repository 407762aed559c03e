/* transformers' rules for names: every renaming in turn, and then the first conversion to match. */
#include "arena.h"
#include "family.h"
#include "pattern.h"

#define STEPS_PER_NAME 10000000

/* One `from` of a rule. */
struct matcher {
    const struct name_rule *rule;
    const char *scope;
    size_t part;
    struct pattern *pattern;
    bool has_matched;
};

struct renamer {
    const struct family *family;
    struct matcher *matchers;
    size_t count, capacity;
    struct pattern_budget budget;
    struct arena *arena;
};

void renamer_close(struct renamer *const *renamer)
{
    if (!*renamer)
        return;
    for (size_t i = 0; i < (*renamer)->count; i++)
        pattern_free(&(*renamer)->matchers[i].pattern);
    free((*renamer)->matchers);
    arena_free((*renamer)->arena);
    free(*renamer);
}

static int add_rules(struct renamer *renamer, const struct scoped_rules *scoped, ztfs_error *error)
{
    for (const struct name_rule *rule = scoped->rules; rule->from; rule++) {
        for (size_t part = 0; rule->from[part]; part++) {
            struct matcher matcher = {.rule = rule, .scope = scoped->scope, .part = part};
            if (!array_grow((void *)&renamer->matchers, &renamer->capacity, renamer->count,
                            sizeof matcher))
                return fail_memory(error);
            renamer->budget.steps = STEPS_PER_NAME;
            if (pattern_compile(&matcher.pattern, rule->from[part], &renamer->budget, error))
                return -1;
            renamer->matchers[renamer->count++] = matcher;
        }
    }
    return 0;
}

int renamer_open(struct renamer **out, const struct family *family, ztfs_error *error)
{
    AUTO_RENAMER struct renamer *renamer = calloc(1, sizeof *renamer);
    if (!renamer)
        return fail_memory(error);
    renamer->family = family;
    for (const struct scoped_rules *it = family ? family->names : NULL; it && it->rules; it++)
        if (add_rules(renamer, it, error))
            return -1;
    *out = renamer;
    renamer = NULL;
    return 0;
}

static const char *after_text(const char *name, const char *prefix)
{
    return name && bytes_start_with(bytes_of(name), prefix) ? name + strlen(prefix) : NULL;
}

static int match(const struct renamer *renamer, struct matcher *matcher, const char *name,
                 ztfs_bytes groups[PATTERN_GROUPS], ztfs_error *error)
{
    if (matcher->rule->paired && matcher->part > 0 && !(matcher - matcher->part)->has_matched)
        return 0;
    if (matcher->scope) {
        const char *inner = after_text(after_text(name, renamer->family->base_prefix), ".");
        inner = after_text(inner, matcher->scope);
        name = inner ? inner : after_text(name, matcher->scope);
    }
    int found = name ? pattern_test(matcher->pattern, name, error) : 0;
    matcher->has_matched |= found == 1;
    return found > 0 ? pattern_find(matcher->pattern, name, groups, error) : found;
}

/* NULL without memory. */
static const char *replace(struct renamer *renamer, const char *name,
                           const ztfs_bytes groups[PATTERN_GROUPS], const char *with)
{
    size_t length = strlen(name);
    char *result = arena_alloc(&renamer->arena, length + strlen(with) + groups[1].size + 1);
    if (!result)
        return NULL;
    const char *start = (const char *)groups[0].data, *group = strstr(with, "\\1");
    char *end = mempcpy(result, name, (size_t)(start - name));
    if (group) {
        end = mempcpy(mempcpy(end, with, (size_t)(group - with)), groups[1].data, groups[1].size);
        with = group + 2;
    }
    stpcpy(stpcpy(end, with), start + groups[0].size);
    return result;
}

static size_t length_of(const char *const *list)
{
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

static int apply_renamings(struct renamer *renamer, const char **name, ztfs_error *error)
{
    const struct name_rule *applied = NULL;
    for (struct matcher *it = renamer->matchers; it < renamer->matchers + renamer->count; it++) {
        ztfs_bytes groups[PATTERN_GROUPS];
        if (it->rule->conversion != CONVERT_NONE || it->rule == applied)
            continue;
        int found = match(renamer, it, *name, groups, error);
        if (found < 0)
            return -1;
        if (!found)
            continue;
        applied = it->rule;
        if (!applied->to)
            return fail(error, ENOTSUP, "transformers gives it another layer's number as it loads");
        if (!(*name = replace(renamer, *name, groups, applied->to[applied->paired ? it->part : 0])))
            return fail_memory(error);
    }
    return 0;
}

static int apply_conversion(struct renamer *renamer, struct loaded_name *out, ztfs_error *error)
{
    const char *name = out->names[0];
    for (struct matcher *it = renamer->matchers; it < renamer->matchers + renamer->count; it++) {
        const struct name_rule *rule = it->rule;
        ztfs_bytes groups[PATTERN_GROUPS];
        int found = rule->conversion == CONVERT_NONE ? 0 : match(renamer, it, name, groups, error);
        if (found < 0)
            return -1;
        if (!found)
            continue;
        size_t targets = length_of(rule->to);
        out->conversion = targets > LOADED_PARTS_MAX ? CONVERT_OTHER : rule->conversion;
        out->part = it->part;
        out->parts = max_u64(length_of(rule->from), targets);
        if (rule->conversion == CONVERT_STACK)
            out->expert = strtoull((const char *)groups[1].data, NULL, 10);
        for (size_t i = 0; i < min_u64(targets, LOADED_PARTS_MAX); i++)
            if (!(out->names[i] = replace(renamer, name, groups, rule->to[i])))
                return fail_memory(error);
        break;
    }
    return 0;
}

/* The first component of the name that is this number. */
static ztfs_bytes find_digits(const char *name, ztfs_bytes digits)
{
    for (size_t length; *name; name += length + (name[length] == '.')) {
        length = strcspn(name, ".");
        ztfs_bytes component = {(const uint8_t *)name, length};
        if (bytes_equal(component, digits))
            return component;
    }
    return (ztfs_bytes){0};
}

static void find_layer(const struct family *family, const char *stored, struct loaded_name *out)
{
    for (const struct layer_list *list = family->layers; list && list->prefix; list++) {
        const char *rest = family_name_after(family, out->names[0], list->prefix);
        size_t length = rest ? strspn(rest, "0123456789") : 0;
        if (length == 0 || rest[length] != '.')
            continue;
        out->digits = find_digits(stored, (ztfs_bytes){(const uint8_t *)rest, length});
        if (out->digits.size > 0) {
            out->list = list;
            out->layer = strtoull(rest, NULL, 10);
            return;
        }
    }
}

int renamer_load(struct renamer *renamer, const char *stored, struct loaded_name *out,
                 ztfs_error *error)
{
    *out = (struct loaded_name){.names = {stored}, .parts = 1};
    renamer->budget.steps = STEPS_PER_NAME;
    if (renamer->count > 0 &&
        (apply_renamings(renamer, &out->names[0], error) || apply_conversion(renamer, out, error)))
        return fail_within(error, "'%.200s'", stored);
    if (renamer->family)
        find_layer(renamer->family, stored, out);
    return 0;
}
