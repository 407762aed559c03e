/* The steps that this build knows, and parsing those that the user gives into a plan. */
#include "arena.h"
#include "step.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

static struct step *known; /* in order of name; complete before main() */

void step_register(struct step *step)
{
    struct step **place = &known;
    while (*place && strcmp((*place)->name, step->name) < 0)
        place = &(*place)->next;
    step->next = *place;
    *place = step;
}

const struct step *steps_known(void)
{
    return known;
}

const struct step *step_named(const char *name)
{
    const struct step *step = known;
    while (step && !same_text(step->name, name))
        step = step->next;
    return step;
}

/* ---- Parsing --------------------------------------------------------------------------------- */

/* The decimal point is a dot, whatever locale the program has chosen. */
static bool parse_number(double *out, const char *text)
{
    if (text[strspn(text, "0123456789.eE+-")] != '\0')
        return false;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || *end || !isfinite((float)number))
        return false;
    *out = number;
    return true;
}

/* Whether the number after this colon is a URL's port, as in http://host:8000. */
static bool starts_port(const char *url, const char *colon)
{
    if (!ztfs_is_remote(url) || strncmp(url, "http", 4) != 0 ||
        colon[1 + strspn(colon + 1, "0123456789")])
        return false;
    const char *host = strstr(url, "://") + 3;
    if (host + strcspn(host, "/?#") < colon)
        return false;
    /* A colon in a password or in an IPv6 address starts no port. */
    for (const char *at = host; at < colon; at++)
        if (*at == '@' || *at == ']')
            host = at;
    return strchr(host, ':') == colon;
}

/* Splits PATH[:NUMBER], and returns the length of the path. */
static size_t split_number(const char *value, double *number)
{
    const char *colon = strrchr(value, ':');
    bool found = colon && !starts_port(value, colon) && parse_number(number, colon + 1);
    return found ? (size_t)(colon - value) : strlen(value);
}

/* A program may change its directory before it reopens, so a path is settled at once. */
static int plan_input(struct planned_step *planned, size_t length, struct shared_arena **memory,
                      ztfs_error *error)
{
    const char *value = planned->value;
    bool relative = value[0] != '/' && !ztfs_is_remote(value);
    AUTO_FREE char *folder = relative ? getcwd(NULL, 0) : NULL;
    if (relative && !folder)
        return fail_errno(error, "%s: cannot find the working directory", value);
    size_t size = (folder ? strlen(folder) : 0) + length + 2;
    char *path = shared_arena_alloc(memory, size);
    if (!path)
        return fail_memory(error);
    snprintf(path, size, "%s%s%.*s", folder ? folder : "", folder && folder[1] ? "/" : "",
             (int)length, value);
    planned->input = path;
    return 0;
}

int step_plan(struct open_options *options, const struct step *step, const char *value,
              ztfs_error *error)
{
    struct planned_step planned = {.step = step, .name = step->name, .value = value, .number = NAN};
    size_t length = !value               ? 0
                    : step->takes_number ? split_number(value, &planned.number)
                                         : strlen(value);
    if (length == 0)
        return fail(error, EINVAL, "option '%s' needs a value, as in %s=%s", step->name, step->name,
                    step->argument);
    size_t count = options->step_count;
    if (count == ZTFS_MAX_STEPS)
        return fail(error, EINVAL, "more than the limit of %d steps", ZTFS_MAX_STEPS);

    /* A new array each time, since copies of the options may share the old one. */
    struct planned_step *steps = shared_arena_alloc(&options->memory, (count + 1) * sizeof *steps);
    void *parsed = shared_arena_alloc(&options->memory, step->parsed_size);
    if (!steps || !parsed)
        return fail_memory(error);
    if (step->parse && step->parse(parsed, value, error))
        return fail_within(error, "-o %s=%.200s", step->name, value);
    planned.parsed = parsed;
    if (step->reads_input && plan_input(&planned, length, &options->memory, error))
        return -1;
    for (size_t i = 0; i < count; i++)
        steps[i] = options->steps[i];
    steps[options->step_count++] = planned;
    options->steps = steps;
    return 0;
}

/* ---- Looking at the plan --------------------------------------------------------------------- */

const struct planned_step *step_before(const ztfs_model *model, const struct planned_step *given,
                                       const char *name)
{
    const struct planned_step *plan = model->options.steps, *found = NULL;
    for (size_t i = 0; i < model->options.step_count && &plan[i] != given; i++)
        if (same_text(plan[i].name, name))
            found = &plan[i];
    return found;
}

const struct planned_step *step_find(const ztfs_model *model, const char *name)
{
    return step_before(model, NULL, name);
}

size_t step_run_length(const ztfs_model *model, const struct planned_step *given)
{
    const struct planned_step *end = model->options.steps + model->options.step_count;
    size_t count = 1;
    while (given->step->together && given + count < end && given[count].step == given->step)
        count++;
    return count;
}
