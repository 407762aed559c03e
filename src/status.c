/* ztfs status: the user's mounts, or .ztfs/status of one of them for people to read. */
#include "cli.h"
#include "util.h"

#include <jansson.h>
#include <mntent.h>
#include <stdio.h>
#include <time.h>

#define MOUNT_TABLE "/proc/self/mounts"
#define LINES_SHOWN_MAX 10 /* of a list that can be long */

typedef void mount_visitor(void *context, const struct mntent *mount);

/* It asks no daemon, so one that hangs cannot stall it. */
static int visit_mounts(mount_visitor *visit, void *context, ztfs_error *error)
{
    static char line[10 * PATH_MAX]; /* two paths, in which a byte may be spelled as four */
    FILE *table = setmntent(MOUNT_TABLE, "re");
    if (!table)
        return fail_errno(error, MOUNT_TABLE);
    for (struct mntent mount; getmntent_r(table, &mount, line, sizeof line);)
        if (same_text(mount.mnt_type, "fuse.ztfs"))
            visit(context, &mount);
    endmntent(table);
    return 0;
}

static void print_safely(const char *text)
{
    char safe[4 * PATH_MAX];
    ztfs_printable(safe, sizeof safe, text ? text : "");
    fputs(safe, stdout);
}

static void print_if_own(void *context, const struct mntent *mount)
{
    const char *owner = hasmntopt(mount, "user_id");
    if (!owner || strtoul(owner + strlen("user_id="), NULL, 10) != getuid())
        return;
    ++*(size_t *)context;
    print_safely(mount->mnt_dir);
    fputs("  ", stdout);
    print_safely(mount->mnt_fsname);
    puts(hasmntopt(mount, "ro") ? "  (read-only)" : "");
}

static int list_mounts(void)
{
    ztfs_error error;
    size_t count = 0;
    if (visit_mounts(print_if_own, &count, &error))
        return cli_fail(&error);
    if (count == 0)
        cli_warn("you have nothing mounted");
    return EXIT_SUCCESS;
}

/* ---- One mount ----------------------------------------------------------------------------- */

struct mount_search {
    char path[PATH_MAX];
    size_t length; /* of the innermost mount point that the path starts with, or 0 */
};

static void note_if_above(void *context, const struct mntent *mount)
{
    struct mount_search *search = context;
    size_t length = strlen(mount->mnt_dir);
    if (strncmp(search->path, mount->mnt_dir, length) == 0 && strchr("/", search->path[length]))
        search->length = max_u64(search->length, length);
}

static int fail_to_reach(const char *path, ztfs_error *error)
{
    if (errno != ENOTCONN && errno != ECONNABORTED)
        return fail_errno(error, "%s", path);
    return fail(error, ENOTCONN, "%s: its daemon has died; `ztfs umount` clears the mount", path);
}

/* `given` is the mount point, or any path in the mount. */
static int read_status(json_t **out, const char *given, ztfs_error *error)
{
    struct mount_search search = {0};
    if (!realpath(given, search.path))
        return fail_to_reach(given, error);
    if (visit_mounts(note_if_above, &search, error))
        return -1;
    if (search.length == 0)
        return fail(error, EINVAL, "%s: not a ztfs mount; `ztfs status` lists yours", given);
    AUTO_FREE char *path = text_format("%.*s/.ztfs/status", (int)search.length, search.path);
    if (!path)
        return fail_memory(error);
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_to_reach(path, error);
    json_error_t fault;
    *out = json_loadf(file, 0, &fault);
    fclose(file);
    return *out ? 0 : fail(error, EIO, "%s: %s", path, fault.text);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static uint64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void print_label(const char *label)
{
    printf("%-9s", label);
}

static void print_row(const char *label, const char *text)
{
    if (!text)
        return;
    print_label(label);
    print_safely(text);
    putchar('\n');
}

/* An entry is text, or has a name under `name_key` and a reason. */
static void print_list(const char *label, const json_t *list, const char *name_key, size_t most)
{
    size_t count = json_array_size(list);
    for (size_t i = 0; i < min_u64(count, most); i++) {
        const json_t *entry = json_array_get(list, i);
        print_label(i == 0 ? label : "");
        if (name_key) {
            print_safely(text_at(entry, name_key));
            fputs(": ", stdout);
        }
        print_safely(name_key ? text_at(entry, "reason") : json_string_value(entry));
        putchar('\n');
    }
    if (count > most) {
        print_label("");
        printf("and %zu more, which .ztfs/status lists\n", count - most);
    }
}

static void print_traffic(const json_t *status)
{
    const json_t *counters = json_object_get(status, "counters");
    const json_t *remote = json_object_get(status, "remote");
    char size[16];
    print_label("read");
    printf("%s\n", cli_format_size(size, number_at(counters, "bytes_read")));
    if (!remote)
        return;
    print_label("fetched");
    printf("%s in %" PRIu64 " requests, with %" PRIu64 " retries\n",
           cli_format_size(size, number_at(remote, "bytes_fetched")), number_at(remote, "requests"),
           number_at(remote, "retries"));
}

static void print_errors(const json_t *errors)
{
    if (json_array_size(errors) == 0)
        print_row("errors", "none");
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *entry = json_array_get(errors, i);
        time_t latest = (time_t)number_at(entry, "time");
        struct tm local;
        char when[32] = "";
        if (localtime_r(&latest, &local))
            strftime(when, sizeof when, "%F %T", &local);
        print_label(i == 0 ? "errors" : "");
        printf("%s  ", when);
        print_safely(text_at(entry, "message"));
        if (number_at(entry, "count") > 1)
            printf(" (%" PRIu64 " times)", number_at(entry, "count"));
        putchar('\n');
    }
}

static int show_mount(const char *path)
{
    json_auto_t *status = NULL;
    ztfs_error error;
    if (read_status(&status, path, &error))
        return cli_fail(&error);
    print_row("source", text_at(status, "source"));
    print_row("overlay", text_at(status, "overlay"));
    print_list("steps", json_object_get(status, "steps"), NULL, SIZE_MAX);
    print_row("view", text_at(status, "view"));
    print_traffic(status);
    print_list("notes", json_object_get(status, "notes"), NULL, LINES_SHOWN_MAX);
    print_list("skipped", json_object_get(status, "skipped"), "name", LINES_SHOWN_MAX);
    print_list("pending", json_object_get(status, "pending"), "path", LINES_SHOWN_MAX);
    print_errors(json_object_get(status, "errors"));
    return EXIT_SUCCESS;
}

static int run_status(struct fs_options *options, char **operands, int count)
{
    (void)options;
    return count == 0 ? list_mounts() : show_mount(operands[0]);
}

const struct command status_command = {
    .name = "status",
    .usage = "[MOUNTPOINT]",
    .summary = "list your mounts, or show one with its latest errors",
    .max_operands = 1,
    .scope = SCOPE_NONE,
    .run = run_status,
};
