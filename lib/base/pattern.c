#include "pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define HEAP_LIMIT_KIB 8192
#define WORKSPACE_INTS 2000 /* bounds the alternatives that are followed at once */

struct pattern {
    pcre2_code *code;
    pcre2_match_context *context;
    pcre2_match_data *match;
    struct pattern_budget *budget;
};

static int fail_costly(ztfs_error *error)
{
    return fail(error, E2BIG, "it takes too long to match; simplify it");
}

int pattern_spend(struct pattern_budget *budget, uint64_t steps, ztfs_error *error)
{
    if (budget->steps < steps)
        return fail_costly(error);
    budget->steps -= steps;
    return 0;
}

/*
 * PCRE2's own limit starts afresh at each position of each text, so it calls here before every
 * item. One item may scan all of the text, and so a long text costs more.
 */
static int take_step(pcre2_callout_block *block, void *context)
{
    struct pattern_budget *budget = context;
    uint64_t cost = 1 + block->subject_length / 64;
    if (budget->steps < cost)
        return PCRE2_ERROR_CALLOUT;
    budget->steps -= cost;
    return 0;
}

static int fail_with_code(int code, ztfs_error *error)
{
    if (code == PCRE2_ERROR_CALLOUT || code == PCRE2_ERROR_HEAPLIMIT ||
        code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_DFA_WSSIZE)
        return fail_costly(error);
    PCRE2_UCHAR text[128];
    pcre2_get_error_message(code, text, sizeof text);
    return fail(error, EINVAL, "it is not a regular expression that ztfs takes: %s",
                (const char *)text);
}

void pattern_free(struct pattern *const *pattern)
{
    if (!*pattern)
        return;
    pcre2_match_data_free((*pattern)->match);
    pcre2_match_context_free((*pattern)->context);
    pcre2_code_free((*pattern)->code);
    free(*pattern);
}

static int prepare(struct pattern *pattern, const char *expression, ztfs_error *error)
{
    int code;
    PCRE2_SIZE offset;
    pattern->code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
                                  PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOTALL |
                                      PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT,
                                  &code, &offset, NULL);
    if (!pattern->code)
        return fail_with_code(code, error);
    pattern->context = pcre2_match_context_create(NULL);
    pattern->match = pcre2_match_data_create(PATTERN_GROUPS, NULL);
    if (!pattern->context || !pattern->match)
        return fail_memory(error);
    pcre2_set_callout(pattern->context, take_step, pattern->budget);
    pcre2_set_heap_limit(pattern->context, HEAP_LIMIT_KIB);
    size_t size = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_SIZE, &size);
    return pattern_spend(pattern->budget, size, error);
}

int pattern_compile(struct pattern **out, const char *expression, struct pattern_budget *budget,
                    ztfs_error *error)
{
    if (strlen(expression) > PATTERN_TEXT_MAX)
        return fail(error, E2BIG, "it is longer than the limit of %d bytes", PATTERN_TEXT_MAX);
    struct pattern *pattern = calloc(1, sizeof *pattern);
    if (!pattern)
        return fail_memory(error);
    pattern->budget = budget;
    if (prepare(pattern, expression, error)) {
        pattern_free(&pattern);
        return -1;
    }
    *out = pattern;
    return 0;
}

size_t pattern_group_count(const struct pattern *pattern)
{
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

static int admit(struct pattern *pattern, size_t length, ztfs_error *error)
{
    if (length > PATTERN_TEXT_MAX)
        return fail(error, E2BIG, "it cannot be tried on a name of more than %d bytes",
                    PATTERN_TEXT_MAX);
    return pattern_spend(pattern->budget, 1 + length / 64, error);
}

static int verdict(int code, ztfs_error *error)
{
    return code >= 0 ? 1 : code == PCRE2_ERROR_NOMATCH ? 0 : fail_with_code(code, error);
}

int pattern_test(struct pattern *pattern, const char *text, ztfs_error *error)
{
    size_t length = strlen(text);
    if (admit(pattern, length, error))
        return -1;
    return verdict(pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0, 0, pattern->match,
                               pattern->context),
                   error);
}

/* One of PCRE2's matchers finds the longest match, and only the other tells its groups. */
int pattern_find(struct pattern *pattern, const char *text, ztfs_bytes groups[PATTERN_GROUPS],
                 ztfs_error *error)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)text;
    size_t length = strlen(text);
    int workspace[WORKSPACE_INTS];
    if (admit(pattern, length, error))
        return -1;
    int found = verdict(pcre2_dfa_match(pattern->code, subject, length, 0, 0, pattern->match,
                                        pattern->context, workspace, WORKSPACE_INTS),
                        error);
    if (found != 1)
        return found;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    size_t start = bounds[0], end = bounds[1];
    int count = pcre2_match(pattern->code, subject, length, start, PCRE2_ANCHORED, pattern->match,
                            pattern->context);
    if (count >= 0 && bounds[1] != end)
        count = pcre2_match(pattern->code, subject, end, start,
                            PCRE2_ANCHORED | PCRE2_ENDANCHORED | (end < length ? PCRE2_NOTEOL : 0),
                            pattern->match, pattern->context);
    if (count < 0)
        return fail_with_code(count, error);
    for (size_t i = 0; i < PATTERN_GROUPS; i++) {
        bool set = (count == 0 || i < (size_t)count) && bounds[2 * i] != PCRE2_UNSET;
        groups[i] = set ? (ztfs_bytes){subject + bounds[2 * i], bounds[2 * i + 1] - bounds[2 * i]}
                        : (ztfs_bytes){subject, 0};
    }
    return 1;
}
