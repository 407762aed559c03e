/* The one table of the options of -o. To add one, give it a field in options.h and a row here. */
#include "arena.h"
#include "buffer.h"
#include "hint.h"
#include "steps/step.h"

#include <ctype.h>
#include <strings.h>

enum option_kind { SET, CLEAR, TEXT, SIZE, CAPACITY, CHOICE, NUMBER, MASK, GENERATION };

/* Each in the order of its enum. */
static const char *const evict_modes[] = {"map", "all", "none", NULL};
static const char *const verify_modes[] = {"read", "open", "off", NULL};
const char *const view_names[] = {"tensors", "source", "safetensors", "npy", "gguf", NULL};

#define FOR_CACHE(member) .scope = SCOPE_CACHE, .field = offsetof(struct fs_options, model.member)
#define FOR_SOURCE(member) .scope = SCOPE_SOURCE, .field = offsetof(struct fs_options, model.member)
#define FOR_CONVERT(member) .scope = SCOPE_CONVERT, .field = offsetof(struct fs_options, member)
#define FOR_MOUNT(member) .scope = SCOPE_MOUNT, .field = offsetof(struct fs_options, member)

static const struct option_row {
    const char *usage; /* NAME or NAME=ARGUMENT */
    const char *help;  /* NULL leaves it out of --help */
    enum option_kind kind;
    enum option_scope scope;
    size_t field;
    const char *const *choices;
} table[] = {
    {"view=VIEW", "show the model as source, safetensors, gguf or npy files", CHOICE,
     FOR_SOURCE(view), view_names},
    {"noconfig", "take the tensors alone, without config.json, tokenizer or translation", SET,
     FOR_SOURCE(no_config)},
    {"verify=WHEN", "check digests on read (default), on open, or off", CHOICE, FOR_SOURCE(verify),
     verify_modes},
    {"cache=SIZE", "memory for decoded blocks (256M or less)", CAPACITY, FOR_SOURCE(cache_size)},
    {"overlay=PATH", "keep changes in this .zt", TEXT, FOR_SOURCE(overlay)},
    {"nooverlay", "ignore the overlay", SET, FOR_SOURCE(no_overlay)},
    {"at=N", "read generation N of `ztfs log`; -1 is the one before the newest", GENERATION,
     FOR_SOURCE(at)},
    {"formats=A:B", "allow only these parsers", TEXT, FOR_SOURCE(formats)},
    {"strict", "refuse to reinterpret bytes, or to skip a tensor in a view", SET,
     FOR_SOURCE(strict)},
    {"constants", "also show ONNX Constant nodes and TorchScript constants", SET,
     FOR_SOURCE(constants)},
    {"dequant=none", "have ls and diff measure quantized numbers as they are stored", SET,
     FOR_SOURCE(as_stored)},
    {"cachedir=DIR", "where remote sources are cached ($XDG_CACHE_HOME/ztfs)", TEXT,
     FOR_CACHE(remote.cache_folder)},
    {"cachesize=SIZE", "its bound (64G, or half of the free space)", CAPACITY,
     FOR_SOURCE(remote.cache_size)},
    {"timeout=SECONDS", "how long a request to a server may stall (15)", NUMBER,
     FOR_SOURCE(remote.timeout)},

    {"ro", "refuse writes to staging/ too", SET, FOR_MOUNT(read_only)},
    {"rw", NULL, CLEAR, FOR_MOUNT(read_only)},
    {"noexec", NULL, SET, FOR_MOUNT(no_exec)},
    {"exec", NULL, CLEAR, FOR_MOUNT(no_exec)},
    {"all", "every model in a folder, beside its main one (convert too)", SET, FOR_CONVERT(all)},
    {"idle=SECONDS", "when an unused one of many models is closed (60)", NUMBER, FOR_MOUNT(idle)},
    {"edit", "give a view a staging/, whose commits it shows at once", SET, FOR_MOUNT(edit)},
    {"create", "start an empty .zt if SOURCE does not exist", SET, FOR_MOUNT(create)},
    {"direct_io", "bypass the kernel's page cache", SET, FOR_MOUNT(direct_io)},
    {"prefetch=SIZE", "how much of a tensor to read ahead at open", SIZE, FOR_MOUNT(prefetch)},
    {"readahead=SIZE", "how far the kernel reads ahead in the mount (2M for root)", SIZE,
     FOR_MOUNT(read_ahead)},
    {"links", "show a view's unchanged files as symbolic links", SET, FOR_MOUNT(links)},
    {"passthrough", "let the kernel read a view's files by itself, where it can", SET,
     FOR_MOUNT(passthrough)},
    {"evict=WHAT", "what the last close releases: map (default), all or none", CHOICE,
     FOR_MOUNT(evict), evict_modes},
    {"allow_other", "admit other users, as the source's permissions do", SET,
     FOR_MOUNT(allow_other)},
    {"uid=N", "the owner shown", NUMBER, FOR_MOUNT(uid)},
    {"gid=N", "the group shown", NUMBER, FOR_MOUNT(gid)},
    {"umask=N", "permissions to withhold", MASK, FOR_MOUNT(umask)},
    {"auto_unmount", "unmount even if both of the daemon's processes are killed", SET,
     FOR_MOUNT(auto_unmount)},
};

_Static_assert(sizeof(enum evict_mode) == sizeof(unsigned) && sizeof(uid_t) == sizeof(unsigned),
               "choices and ids are stored as unsigned");

/*
 * These speak to mount(8) or systemd, or cannot matter: a mount is always nosuid, nodev and
 * default_permissions, though mount.fuse3 asks for suid and dev, and it keeps no access times.
 */
/* clang-format off */
static const char *const without_effect[] = {
    "defaults", "auto", "noauto", "nofail", "_netdev", "user", "nouser", "users", "owner", "group",
    "comment", "suid", "nosuid", "dev", "nodev", "default_permissions", "nonempty", "subtype",
    "async", "sync", "dirsync", "atime", "noatime", "diratime", "nodiratime", "relatime",
    "norelatime", "strictatime", "nostrictatime", "lazytime", "nolazytime", "iversion",
    "noiversion", "nomand", "silent", "loud"};
/* clang-format on */

struct fs_options options_default(void)
{
    /* The kernel's read-ahead of 128 KiB would cap each request. This keeps two full ones going. */
    return (struct fs_options){
        .prefetch = 2 * MIB, .read_ahead = 2 * MIB, .idle = 60, .uid = -1, .gid = -1};
}

static void describe_rows(struct buffer *out, bool for_mounts)
{
    for (const struct option_row *row = table; row < table + COUNT_OF(table); row++)
        if (row->help && (row->scope > SCOPE_SOURCE) == for_mounts)
            buffer_printf(out, "  %-21s %s\n", row->usage, row->help);
}

char *options_help(void)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text,
                  "Steps of -o, which compute a model from the SOURCE, from left to right:\n");
    for (const struct step *step = steps_known(); step; step = step->next)
        buffer_printf(&text, "  %s=%-*s %s\n", step->name, 20 - (int)strlen(step->name),
                      step->argument, step->help);
    buffer_printf(&text, "Other options of -o, for every command that reads a SOURCE:\n");
    describe_rows(&text, false);
    buffer_printf(&text, "and for mounts:\n");
    describe_rows(&text, true);
    buffer_printf(&text, "Separate options with commas, and write a comma in a value as \\,\n");
    return text.failed ? NULL : strdup((char *)text.data);
}

/* ---- One option ---------------------------------------------------------------------------- */

static int take_choice(unsigned *field, const char *const *choices, const char *value,
                       struct buffer *wanted)
{
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(value, choices[i]) == 0) {
            *field = i;
            return 0;
        }
        buffer_printf(wanted, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return -1;
}

static int take_number(unsigned *field, const char *text, int base, unsigned most)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, base);
    if (!isdigit((unsigned char)*text) || *end || errno || number > most)
        return -1;
    *field = number;
    return 0;
}

/* On failure, `wanted` says what the option takes. */
static int take_value(void *field, const struct option_row *row, const char *value,
                      struct buffer *wanted)
{
    switch (row->kind) {
    case CHOICE:
        return take_choice(field, row->choices, value, wanted);
    case SIZE:
    case CAPACITY:
        buffer_printf(wanted, "a size such as 64M");
        if (!size_from_text(field, value))
            return -1;
        if (row->kind == CAPACITY && *(uint64_t *)field == 0)
            *(uint64_t *)field = 1; /* zero would mean the default */
        return 0;
    case NUMBER:
        buffer_printf(wanted, "a number");
        return take_number(field, value, 10, UINT32_MAX - 1);
    case GENERATION: {
        struct generation_choice *choice = field;
        buffer_printf(wanted, GENERATION_WANTED);
        choice->is_given = generation_from_text(&choice->number, value);
        return choice->is_given ? 0 : -1;
    }
    case MASK:
        buffer_printf(wanted, "an octal mask such as 027");
        return take_number(field, value, 8, 0777);
    default:
        *(const char **)field = value;
        return 0;
    }
}

static bool is_switch(const struct option_row *row)
{
    return row->kind == SET || row->kind == CLEAR;
}

static int take_row(struct fs_options *options, const struct option_row *row, const char *name,
                    const char *value, ztfs_error *error)
{
    void *field = (char *)options + row->field;
    if (is_switch(row)) {
        if (value && !strchr(row->usage, '='))
            return fail(error, EINVAL, "option '%s' takes no value", name);
        *(bool *)field = row->kind == SET;
        return 0;
    }
    if (!value || !*value)
        return fail(error, EINVAL, "option '%s' needs a value, as in %s", name, row->usage);
    AUTO_BUFFER struct buffer wanted = {0};
    if (take_value(field, row, value, &wanted) == 0)
        return 0;
    return wanted.failed ? fail_memory(error)
                         : fail(error, EINVAL, "option '%s' takes %s, not '%s'", name,
                                (char *)wanted.data, value);
}

/* A switch that is spelled with a value, as dequant=none is, goes by that value too. */
static const struct option_row *find_row(const char *name, const char *value)
{
    for (const struct option_row *row = table; row < table + COUNT_OF(table); row++) {
        const char *end = row->usage + strcspn(row->usage, "=");
        if (bytes_are((ztfs_bytes){(const uint8_t *)row->usage, end - row->usage}, name) &&
            (!is_switch(row) || !*end || same_text(end + 1, value)))
            return row;
    }
    return NULL;
}

static bool is_without_effect(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(without_effect); i++)
        if (strcmp(name, without_effect[i]) == 0)
            return true;
    return strncasecmp(name, "x-", 2) == 0;
}

static int refuse_unknown(const char *name, ztfs_error *error)
{
    struct hint hint = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        hint_consider(&hint, table[i].usage);
    for (const struct step *step = steps_known(); step; step = step->next)
        hint_consider(&hint, step->name);
    for (size_t i = 0; i < COUNT_OF(without_effect); i++)
        hint_consider(&hint, without_effect[i]);
    return fail(error, EINVAL, "unknown option '%s'; %s", name,
                hint_text(&hint, "", "`ztfs --help` lists the options"));
}

static int take_option(struct fs_options *options, char *name, enum option_scope scope, bool sloppy,
                       ztfs_error *error)
{
    char *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    const struct option_row *row = find_row(name, value);
    const struct step *step = row ? NULL : step_named(name);
    if (!row && !step && !is_without_effect(name))
        return sloppy ? 0 : refuse_unknown(name, error);

    enum option_scope needed = row ? row->scope : step ? SCOPE_SOURCE : SCOPE_MOUNT;
    if (needed > scope)
        return fail(error, EINVAL, "option '%s' is only for %s", name,
                    needed == SCOPE_MOUNT     ? "mounts"
                    : needed == SCOPE_CONVERT ? "mounts and convert"
                                              : "commands that read a source");
    if (step)
        return step_plan(&options->model, step, value, error);
    return row ? take_row(options, row, name, value, error) : 0;
}

/* ---- A list -------------------------------------------------------------------------------- */

/* Ends the first option of the list with a NUL, unescaped. Returns the rest, or NULL. */
static char *split_first(char *list)
{
    char *out = list;
    for (; *list && *list != ','; list++) {
        if (list[0] == '\\' && (list[1] == ',' || list[1] == '\\'))
            list++;
        *out++ = *list;
    }
    char *rest = *list ? list + 1 : NULL;
    memset(out, 0, list - out + 1); /* leaves no stray piece of a URL's secret */
    return rest;
}

static int refuse_contradictions(const struct fs_options *options, ztfs_error *error)
{
    const struct open_options *model = &options->model;
    if (model->overlay && model->no_overlay)
        return fail(error, EINVAL, "options 'overlay' and 'nooverlay' contradict each other");
    for (size_t i = 0; model->as_stored && i < model->step_count; i++)
        if (same_text(model->steps[i].name, "dequant"))
            return fail(error, EINVAL,
                        "options 'dequant=%s' and 'dequant=none' contradict each other",
                        model->steps[i].value);
    if (options->edit && model->step_count > 0)
        return fail(error, EINVAL,
                    "option 'edit' cannot be used with a step such as '%s'; to edit what steps "
                    "compute, `ztfs convert` it first",
                    model->steps[0].name);
    return 0;
}

static char *keep(struct open_options *options, const char *text)
{
    char *copy = shared_arena_alloc(&options->memory, strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

int options_parse(struct fs_options *options, const char *list, enum option_scope scope,
                  bool sloppy, ztfs_error *error)
{
    char *rest = keep(&options->model, list);
    if (!rest)
        return fail_memory(error);
    while (rest) {
        char *option = rest;
        rest = split_first(rest);
        if (*option && take_option(options, option, scope, sloppy, error))
            return -1;
    }
    return refuse_contradictions(options, error);
}

int options_from_public(struct open_options *out, const ztfs_options *given, ztfs_error *error)
{
    struct fs_options all = {0};
    if (given)
        all.model = (struct open_options){.cache_size = given->cache_size, .verify = given->verify};
    int result =
        given && given->text ? options_parse(&all, given->text, SCOPE_SOURCE, false, error) : 0;
    *out = all.model;
    return result;
}

int options_add_step(struct open_options *options, const char *name, const char *value,
                     ztfs_error *error)
{
    const char *kept = keep(options, value);
    return kept ? step_plan(options, step_named(name), kept, error) : fail_memory(error);
}

void options_release(struct open_options *options)
{
    shared_arena_release(options->memory);
    options->memory = NULL;
}
