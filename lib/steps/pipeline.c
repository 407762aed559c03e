/* The steps that this build knows, and applying a list of them from left to right. */
#include "layers.h"
#include "step.h"

#include <locale.h>
#include <math.h>

#define LIST_MAX (ZTFS_MAX_STEPS + 2) /* with the two that are fields of the options */

static struct step *known; /* in order of name; complete before main() */

void step_register(struct step *step)
{
    struct step **place = &known;
    while (*place && strcmp((*place)->name, step->name) < 0)
        place = &(*place)->next;
    step->next = *place;
    *place = step;
}

static const struct step *step_named(const char *name)
{
    const struct step *step = known;
    while (step && !same_text(step->name, name))
        step = step->next;
    return step;
}

bool ztfs_step_describe(ztfs_step_help *out, size_t index)
{
    const struct step *step = known;
    for (; step && index > 0; index--)
        step = step->next;
    if (step)
        *out = (ztfs_step_help){step->name, step->argument, step->help};
    return step != NULL;
}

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

size_t ztfs_step_input(const ztfs_step *given)
{
    const struct step *step = step_named(given->name);
    if (!step || !step->reads_input || !given->value)
        return 0;
    double number;
    return step->takes_number ? split_number(given->value, &number) : strlen(given->value);
}

static bool has_effect(const ztfs_step *given)
{
    return !same_text(given->name, "dequant") || !same_text(given->value, "none");
}

int ztfs_step_check(const ztfs_step *given, ztfs_error *error)
{
    const struct step *step = step_named(given->name);
    if (!step)
        return fail(error, EINVAL, "there is no step '%s'", given->name ? given->name : "");
    if (!given->value || !*given->value || (step->reads_input && ztfs_step_input(given) == 0))
        return fail(error, EINVAL, "option '%s' needs a value, as in %s=%s", step->name, step->name,
                    step->argument);
    AUTO_FREE void *parsed = calloc(1, step->parsed_size + 1);
    if (!parsed)
        return fail_memory(error);
    if (has_effect(given) && step->parse && step->parse(parsed, given->value, error))
        return fail_within(error, "-o %s=%.200s", step->name, given->value);
    return 0;
}

/* The steps of the options that have an effect, those that are fields first. */
static size_t list_steps(ztfs_step out[LIST_MAX], const ztfs_options *options)
{
    static const char *const dequant_types[] = {"none", "f32", "f16", "bf16"};
    size_t count = 0, kept = 0;
    if (options->prefix)
        out[count++] = (ztfs_step){"prefix", options->prefix};
    if ((size_t)options->dequant < COUNT_OF(dequant_types))
        out[count++] = (ztfs_step){"dequant", dequant_types[options->dequant]};
    for (size_t i = 0; i < min_u64(options->step_count, ZTFS_MAX_STEPS); i++)
        out[count++] = options->steps[i];
    for (size_t i = 0; i < count; i++)
        if (has_effect(&out[i]))
            out[kept++] = out[i];
    return kept;
}

const char *ztfs_first_step(const ztfs_options *options)
{
    ztfs_step steps[LIST_MAX];
    return options && list_steps(steps, options) > 0 ? steps[0].name : NULL;
}

/* A program may change its directory before it reopens, so the first open settles a path. */
static int keep_value(ztfs_model *model, ztfs_step *given, ztfs_error *error)
{
    AUTO_BUFFER struct buffer value = {0};
    if (ztfs_step_input(given) > 0 && given->value[0] != '/' && !ztfs_is_remote(given->value)) {
        AUTO_FREE char *folder = getcwd(NULL, 0);
        if (!folder)
            return fail_errno(error, "%s: cannot find the working directory", given->value);
        buffer_printf(&value, "%s%s", folder, folder[1] ? "/" : "");
    }
    buffer_printf(&value, "%s", given->value);
    given->name = step_named(given->name)->name;
    given->value = value.failed ? NULL : model_copy(model, value.data, value.size + 1);
    return given->value ? 0 : fail_memory(error);
}

static int plan_step(struct planned_step *out, ztfs_model *model, const ztfs_step *given,
                     ztfs_error *error)
{
    const struct step *step = step_named(given->name);
    void *parsed = model_alloc(model, 1, step->parsed_size);
    *out = (struct planned_step){step, step->name, given->value, NULL, NAN, parsed};
    if (step->takes_number)
        split_number(given->value, &out->number);
    ztfs_bytes input = {(const uint8_t *)given->value, ztfs_step_input(given)};
    if (!parsed || (step->reads_input && !(out->input = model_text(model, input))))
        return fail_memory(error);
    return step->parse ? step->parse(parsed, given->value, error) : 0;
}

static const struct planned_step *plan_of(const ztfs_model *model)
{
    return model_state(model_base(model), &known);
}

int steps_settle(ztfs_model *model, ztfs_error *error)
{
    ztfs_options *options = &model->options;
    ztfs_step given[LIST_MAX];
    size_t count = list_steps(given, options);
    if (options->step_count > ZTFS_MAX_STEPS || count > ZTFS_MAX_STEPS)
        return fail(error, EINVAL, "more than the limit of %d steps", ZTFS_MAX_STEPS);
    struct planned_step *plan = model_alloc(model, count, sizeof *plan);
    if (!plan || model_keep_state(model, &known, plan, error))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (ztfs_step_check(&given[i], error) || keep_value(model, &given[i], error) ||
            plan_step(&plan[i], model, &given[i], error))
            return -1;
    options->prefix = NULL;
    options->dequant = ZTFS_DEQUANT_NONE;
    options->step_count = count;
    options->steps = count > 0 ? model_copy(model, given, count * sizeof *given) : NULL;
    return count > 0 && !options->steps ? fail_memory(error) : 0;
}

bool steps_may_outdate(const ztfs_options *options, const char *name)
{
    for (size_t i = 0; i < options->step_count; i++)
        for (const struct config_change *at = step_named(options->steps[i].name)->may_change;
             at && at->name; at++)
            if (same_text(at->name, name))
                return true;
    return false;
}

const struct planned_step *step_before(const ztfs_model *model, const struct planned_step *given,
                                       const char *name)
{
    const struct planned_step *plan = plan_of(model), *found = NULL;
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
    const struct planned_step *end = plan_of(model) + model->options.step_count;
    size_t count = 1;
    while (given->step->together && given + count < end && given[count].step == given->step)
        count++;
    return count;
}

static ztfs_model *apply(ztfs_model *parent, const struct planned_step *given, ztfs_error *error)
{
    ztfs_model *model = model_derive(parent, error);
    if (!model)
        return NULL;
    model->lone = false; /* even if the source has no siblings, the step's inputs do */
    if (given->step->apply(model, given, error) == 0 && model_finish(model, error) == 0)
        return model;
    ztfs_error_prefix(error, "%s: -o %s", model_base(parent)->files[0].file->path, given->name);
    ztfs_close(model);
    return NULL;
}

ztfs_model *steps_layer(ztfs_model *source, ztfs_error *error)
{
    const ztfs_options *options = &source->options;
    ztfs_model *model = ztfs_retain(source);
    for (size_t i = 0, count; model && i < options->step_count; i += count) {
        count = step_run_length(source, plan_of(source) + i);
        ztfs_model *above = apply(model, plan_of(source) + i, error);
        ztfs_close(model);
        model = above;
    }
    if (model && model != source &&
        (step_note_roundings(model, error) || step_note_parted(model, error))) {
        ztfs_close(model);
        return NULL;
    }
    return model;
}

int ztfs_dequantize(ztfs_model **out, ztfs_model *model, ztfs_error *error)
{
    const ztfs_options *options = &model->options;
    bool needless = options->view != ZTFS_VIEW_TENSORS;
    for (size_t i = 0; i < options->step_count; i++)
        needless |= strcmp(options->steps[i].name, "dequant") == 0;
    const struct planned_step to_f32 = {step_named("dequant"), "dequant", "f32",
                                        .parsed = &(ztfs_dtype){ZTFS_F32}};
    ztfs_model *real = needless ? ztfs_retain(model) : apply(model, &to_f32, error);
    if (!real)
        return -1;
    *out = real;
    return 0;
}
