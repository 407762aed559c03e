/* rename=REGEX=TEXT: replaces the first match in each name. */
#include "pattern.h"
#include "step.h"

#include <ctype.h>

/* For matching. An ordinary expression takes a few steps for each byte of a name. */
#define STEPS_AT_LEAST 20000000
#define STEPS_FOR_A_NAME 2000

struct rename_rule {
    struct pattern *pattern;
    const char *text;
    size_t matches;
};

/* The caller frees the pattern, also on failure. */
static int parse(struct pattern **pattern, const char *value, struct pattern_budget *budget,
                 ztfs_error *error)
{
    const char *equals = strrchr(value, '=');
    if (!equals || equals == value)
        return fail(error, EINVAL, "it takes REGEX=TEXT, as in rename=^model\\.=");
    if (!utf8_valid(bytes_of(value)))
        return fail(error, EINVAL, "it is not UTF-8");
    AUTO_FREE char *expression = strndup(value, equals - value);
    if (!expression)
        return fail_memory(error);
    if (pattern_compile(pattern, expression, budget, error))
        return -1;
    for (const char *mark = equals; (mark = strchr(mark, '\\')); mark += 2) {
        if (!mark[1])
            return fail(error, EINVAL, "the text ends in a backslash");
        if (isdigit((unsigned char)mark[1]) &&
            (size_t)(mark[1] - '0') > pattern_group_count(*pattern))
            return fail(error, EINVAL, "the expression has no group for \\%c", mark[1]);
    }
    return 0;
}

static int check(void *parsed, const char *value, ztfs_error *error)
{
    (void)parsed;
    struct pattern_budget budget = {STEPS_AT_LEAST};
    AUTO_PATTERN struct pattern *pattern = NULL;
    return parse(&pattern, value, &budget, error);
}

/* As in sed, a backslash before anything but a digit stands for nothing. */
static void put_text(struct buffer *out, const char *text, const ztfs_bytes *groups)
{
    for (; *text; text++) {
        bool escaped = *text == '\\';
        text += escaped;
        if (escaped && isdigit((unsigned char)*text))
            buffer_put(out, groups[*text - '0'].data, groups[*text - '0'].size);
        else
            buffer_put(out, text, 1);
    }
}

static int replace(ztfs_model *model, const char **name, void *context, ztfs_error *error)
{
    struct rename_rule *rule = context;
    ztfs_bytes groups[PATTERN_GROUPS];
    int found = pattern_find(rule->pattern, *name, groups, error);
    if (found != 1)
        return found < 0 ? fail_within(error, "at '%.200s'", *name) : 0;
    rule->matches++;
    const char *start = (const char *)groups[0].data, *rest = start + groups[0].size;
    AUTO_BUFFER struct buffer renamed = {0};
    buffer_put(&renamed, *name, start - *name);
    put_text(&renamed, rule->text, groups);
    buffer_put(&renamed, rest, strlen(rest));
    if (!renamed.failed && renamed.size == 0)
        return fail(error, EINVAL, "'%.200s' would be left with no name", *name);
    if (renamed.size > PATTERN_TEXT_MAX)
        return fail(error, E2BIG, "'%.200s' would grow past the limit of %d bytes", *name,
                    PATTERN_TEXT_MAX);
    *name = renamed.failed ? NULL : model_text(model, buffer_bytes(&renamed));
    return *name ? 0 : fail_memory(error);
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    struct pattern_budget budget = {STEPS_AT_LEAST +
                                    STEPS_FOR_A_NAME * (all->object_count + all->skipped_count)};
    AUTO_PATTERN struct pattern *pattern = NULL;
    if (parse(&pattern, given->value, &budget, error))
        return -1;
    const char *equals = strrchr(given->value, '=');
    struct rename_rule rule = {.pattern = pattern, .text = equals + 1};
    if (step_map_names(model, replace, &rule, error))
        return -1;
    if (rule.matches > 0)
        return config_follow(model, error);
    return step_fail_unmatched(
        model, (ztfs_bytes){(const uint8_t *)given->value, equals - given->value}, error);
}

DEFINE_STEP(.name = "rename", .argument = "REGEX=TEXT",
            .help = "replace the first match in each name; TEXT may use \\1", .parse = check,
            .apply = apply)
