#include "options.h"

#include "cli.h"
#include "hint.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Other options of -o, for every command that reads a SOURCE:\n"
    "  view=VIEW             show the model as source, safetensors, gguf or npy files\n"
    "  verify=WHEN           check digests on read (default), on open, or off\n"
    "  cache=SIZE            memory for decoded blocks (256M)\n"
    "  overlay=PATH          keep changes in this .zt; nooverlay ignores the overlay\n"
    "  formats=A:B           allow only these parsers\n"
    "  strict                refuse to reinterpret bytes, or to skip a tensor in a view\n"
    "  constants             also show ONNX Constant nodes and TorchScript constants\n"
    "  cachedir=DIR          where remote sources are cached ($XDG_CACHE_HOME/ztfs)\n"
    "  cachesize=SIZE        how much stays there once no model uses it (64G)\n"
    "  timeout=SECONDS       how long a request to a server may stall (15)\n"
    "and for mounts:\n"
    "  ro                    refuse writes to staging/ too\n"
    "  all                   show every model in a folder, even if one is its main model\n"
    "  idle=SECONDS          when an unused one of many models is closed (60)\n"
    "  edit                  give a view a staging/, whose commits it shows at once\n"
    "  create                start an empty .zt if SOURCE does not exist\n"
    "  direct_io             bypass the kernel's page cache\n"
    "  prefetch=SIZE         how much of a tensor to read ahead at open\n"
    "  readahead=SIZE        how far the kernel reads ahead in the mount (2M for root)\n"
    "  links                 show a view's unchanged files as symbolic links\n"
    "  passthrough           let the kernel read a view's files by itself, where it can\n"
    "  evict=WHAT            what the last close releases: map (default), all or none\n"
    "  allow_other           admit other users, as the source's permissions do\n"
    "  uid=N,gid=N,umask=N   the owner shown, and permissions to withhold\n"
    "  auto_unmount          unmount even if both of the daemon's processes are killed\n"
    "Separate options with commas, and write a comma in a value as \\,\n";

/*
 * These speak to mount(8) or systemd, or cannot matter: a mount is always nosuid, nodev and
 * default_permissions, though mount.fuse3 asks for suid and dev, and it keeps no access times.
 */
static const char *const without_effect[] = {"defaults",
                                             "auto",
                                             "noauto",
                                             "nofail",
                                             "_netdev",
                                             "user",
                                             "nouser",
                                             "users",
                                             "owner",
                                             "group",
                                             "comment",
                                             "suid",
                                             "nosuid",
                                             "dev",
                                             "nodev",
                                             "default_permissions",
                                             "nonempty",
                                             "subtype",
                                             "async",
                                             "sync",
                                             "dirsync",
                                             "atime",
                                             "noatime",
                                             "diratime",
                                             "nodiratime",
                                             "relatime",
                                             "norelatime",
                                             "strictatime",
                                             "nostrictatime",
                                             "lazytime",
                                             "nolazytime",
                                             "iversion",
                                             "noiversion",
                                             "nomand",
                                             "silent",
                                             "loud",
                                             NULL};

/* Each in the order of its enum. */
static const char *const evict_modes[] = {"map", "all", "none", NULL};
static const char *const verify_modes[] = {"read", "open", "off", NULL};
static const char *const views[] = {"tensors", "source", "safetensors", "npy", "gguf", NULL};

enum kind { SET, CLEAR, TEXT, SIZE, CHOICE, ID, MASK };

#define FIELD(member) offsetof(struct fs_options, member)

static const struct rule {
    const char *name;
    enum kind kind;
    size_t field;
    const char *const *choices;
} rules[] = {
    {"ro", SET, FIELD(read_only), NULL},
    {"rw", CLEAR, FIELD(read_only), NULL},
    {"noexec", SET, FIELD(no_exec), NULL},
    {"exec", CLEAR, FIELD(no_exec), NULL},
    {"edit", SET, FIELD(edit), NULL},
    {"all", SET, FIELD(all), NULL},
    {"idle", ID, FIELD(idle), NULL},
    {"create", SET, FIELD(create), NULL},
    {"direct_io", SET, FIELD(direct_io), NULL},
    {"links", SET, FIELD(links), NULL},
    {"passthrough", SET, FIELD(passthrough), NULL},
    {"allow_other", SET, FIELD(allow_other), NULL},
    {"auto_unmount", SET, FIELD(auto_unmount), NULL},
    {"strict", SET, FIELD(model.strict), NULL},
    {"constants", SET, FIELD(model.constants), NULL},
    {"nooverlay", SET, FIELD(model.no_overlay), NULL},
    {"overlay", TEXT, FIELD(model.overlay), NULL},
    {"formats", TEXT, FIELD(model.formats), NULL},
    {"cache", SIZE, FIELD(model.cache_size), NULL},
    {"cachedir", TEXT, FIELD(model.remote.cache_folder), NULL},
    {"cachesize", SIZE, FIELD(model.remote.cache_size), NULL},
    {"timeout", ID, FIELD(model.remote.timeout), NULL},
    {"prefetch", SIZE, FIELD(prefetch), NULL},
    {"readahead", SIZE, FIELD(read_ahead), NULL},
    {"evict", CHOICE, FIELD(evict), evict_modes},
    {"verify", CHOICE, FIELD(model.verify), verify_modes},
    {"view", CHOICE, FIELD(model.view), views},
    {"uid", ID, FIELD(uid), NULL},
    {"gid", ID, FIELD(gid), NULL},
    {"umask", MASK, FIELD(umask), NULL},
    {0},
};

_Static_assert(sizeof(enum evict_mode) == sizeof(unsigned) && sizeof(uid_t) == sizeof(unsigned),
               "choices and ids are stored as unsigned");

void options_print_help(void)
{
    enum { COLUMN = 20 };
    puts("Steps of -o, which compute a model from the SOURCE, from left to right:");
    ztfs_step_help step;
    for (size_t i = 0; ztfs_step_describe(&step, i); i++)
        printf("  %s=%-*s %s\n", step.name, COLUMN - (int)strlen(step.name), step.argument,
               step.summary);
    fputs(help, stdout);
}

struct fs_options options_default(void)
{
    return (struct fs_options){.prefetch = FS_DEFAULT_PREFETCH,
                               .read_ahead = FS_DEFAULT_READ_AHEAD,
                               .idle = FS_DEFAULT_IDLE,
                               .uid = -1,
                               .gid = -1};
}

static int take_choice(unsigned *field, const struct rule *rule, const char *value)
{
    char list[80] = "";
    size_t used = 0;
    for (unsigned i = 0; rule->choices[i]; i++) {
        if (strcmp(value, rule->choices[i]) == 0) {
            *field = i;
            return 0;
        }
        const char *joint = i == 0 ? "" : rule->choices[i + 1] ? ", " : " or ";
        used += snprintf(list + used, sizeof list - used, "%s%s", joint, rule->choices[i]);
    }
    return cli_usage("option '%s' takes %s, not '%s'", rule->name, list, value);
}

static bool parse_number(unsigned *out, const char *text, int base, unsigned most)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, base);
    if (!isdigit((unsigned char)*text) || *end || errno || number > most)
        return false;
    *out = number;
    return true;
}

static int take_value(void *field, const struct rule *rule, const char *value)
{
    const char *wanted = NULL;
    if (rule->kind == TEXT)
        *(const char **)field = value;
    else if (rule->kind == CHOICE)
        return take_choice(field, rule, value);
    else if (rule->kind == SIZE && !cli_parse_size(field, value))
        wanted = "a size such as 64M";
    else if (rule->kind == ID && !parse_number(field, value, 10, UINT32_MAX - 1))
        wanted = "a number";
    else if (rule->kind == MASK && !parse_number(field, value, 8, 0777))
        wanted = "an octal mask such as 027";
    return wanted ? cli_usage("option '%s' takes %s, not '%s'", rule->name, wanted, value) : 0;
}

static int apply(struct fs_options *options, const struct rule *rule, const char *value)
{
    void *field = (char *)options + rule->field;
    if (rule->kind == SET || rule->kind == CLEAR) {
        if (value)
            return cli_usage("option '%s' takes no value", rule->name);
        *(bool *)field = rule->kind == SET;
        return 0;
    }
    if (!value || !*value)
        return cli_usage("option '%s' needs a value, as in %s=VALUE", rule->name, rule->name);
    int status = take_value(field, rule, value);
    /* To the library, zero would mean the default. */
    if (field == &options->model.cache_size || field == &options->model.remote.cache_size)
        *(uint64_t *)field += *(uint64_t *)field == 0;
    return status;
}

int options_add_step(struct fs_options *options, const char *name, const char *value)
{
    ztfs_step step = {name, value};
    ztfs_error error;
    if (ztfs_step_check(&step, &error))
        return cli_usage("%s", error.message);
    if (options->model.step_count == ZTFS_MAX_STEPS)
        return cli_usage("more than the limit of %d steps", ZTFS_MAX_STEPS);
    options->steps[options->model.step_count++] = step;
    options->model.steps = options->steps;
    return 0;
}

static int take_option(struct fs_options *options, char *name, bool sloppy)
{
    char *value = strchr(name, '=');
    if (value)
        *value++ = '\0';

    struct hint hint = {.typed = name};
    for (const struct rule *rule = rules; rule->name; rule++) {
        if (strcmp(name, rule->name) == 0)
            return apply(options, rule, value);
        hint_consider(&hint, rule->name);
    }
    ztfs_step_help step;
    for (size_t i = 0; ztfs_step_describe(&step, i); i++) {
        if (strcmp(name, step.name) == 0)
            return options_add_step(options, name, value && *value ? value : NULL);
        hint_consider(&hint, step.name);
    }
    for (const char *const *word = without_effect; *word; word++) {
        if (strcmp(name, *word) == 0)
            return 0;
        hint_consider(&hint, *word);
    }
    if (sloppy || strncasecmp(name, "x-", 2) == 0)
        return 0;
    return cli_usage("unknown option '%s'; %s", name,
                     hint_text(&hint, "", "`ztfs --help` lists the options"));
}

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
    *out = '\0';
    return rest;
}

int options_parse(struct fs_options *options, char *list, bool sloppy)
{
    while (list) {
        char *option = list;
        list = split_first(list);
        int status = *option ? take_option(options, option, sloppy) : 0;
        if (status)
            return status;
    }
    if (options->model.overlay && options->model.no_overlay)
        return cli_usage("options 'overlay' and 'nooverlay' contradict each other");
    const char *step = ztfs_first_step(&options->model);
    if (options->edit && step)
        return cli_usage("option 'edit' cannot be used with a step such as '%s'; to edit what "
                         "steps compute, `ztfs convert` it first",
                         step);
    return 0;
}

void options_finish(struct fs_options *options)
{
    const ztfs_options *model = &options->model;
    if (options->all || ztfs_first_step(model) ||
        (model->view != ZTFS_VIEW_TENSORS && !options->edit))
        options->read_only = true;
}
