/*
 * The files that the server may open. The rules are made before anything is parsed, so they cannot
 * follow what a model names. They need not: a model may only name files beneath its own folder. So
 * that folder is granted, and whatever its symlinks lead to, as they do in a model cache.
 */
#include "confine.h"
#include "mountpoint.h"

#include <dirent.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The headers at build time may be older than the kernel. */
#define ACCESS_REFER (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)

#define ACCESS_READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define ACCESS_WRITE                                                                               \
    (ACCESS_READ | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE | LANDLOCK_ACCESS_FS_MAKE_REG | \
     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR)
#define ACCESS_OF_FILES                                                                            \
    (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)

/* Bounds the search for symlinks, since a model may lie in someone's home. The nearest go first. */
enum { FOLDERS_MAX = 1000 };

static bool search_was_cut; /* set before any thread */

struct rules {
    int ruleset;
    uint64_t known; /* the rights that this kernel can withhold */
};

/* Returns the type of what `name` leads to, or 0. What is missing is the parser's to report. */
static mode_t grant(const struct rules *rules, int folder, const char *name, uint64_t to_file,
                    uint64_t to_folder)
{
    int fd = openat(folder, name, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return 0;
    struct stat status = {0};
    fstat(fd, &status);
    uint64_t rights = S_ISDIR(status.st_mode)   ? to_folder
                      : S_ISREG(status.st_mode) ? to_file & ACCESS_OF_FILES
                                                : 0;
    struct landlock_path_beneath_attr rule = {.allowed_access = rights & rules->known,
                                              .parent_fd = fd};
    if (rights)
        syscall(SYS_landlock_add_rule, rules->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(fd);
    return status.st_mode & S_IFMT;
}

struct folder_search {
    const struct rules *rules;
    bool deep;
    char *folders[FOLDERS_MAX];
    size_t count;
};

static void enqueue(struct folder_search *search, const char *folder, const char *name)
{
    if (search->count == FOLDERS_MAX)
        search_was_cut = true;
    else if (asprintf(&search->folders[search->count], "%s/%s", folder, name) >= 0)
        search->count++;
}

static unsigned char type_of(DIR *stream, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type == DT_UNKNOWN &&
        fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return IFTODT(status.st_mode);
    return entry->d_type;
}

static void search_folder(struct folder_search *search, const char *folder)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return;
    for (const struct dirent *entry; (entry = readdir(stream));) {
        const char *name = entry->d_name;
        unsigned char type = type_of(stream, entry);
        if (type == DT_LNK)
            type = IFTODT(grant(search->rules, dirfd(stream), name, ACCESS_READ,
                                search->deep ? ACCESS_READ : 0));
        if (type == DT_DIR && search->deep && name[0] != '.')
            enqueue(search, folder, name);
    }
    closedir(stream);
}

static void grant_link_targets(const struct rules *rules, const char *folder, bool deep)
{
    struct folder_search search = {.rules = rules, .deep = deep};
    enqueue(&search, folder, ".");
    for (size_t i = 0; i < search.count; i++) {
        search_folder(&search, search.folders[i]);
        free(search.folders[i]);
    }
}

/* Shard indexes and ONNX models are the files that can name others in subfolders. */
static bool may_name_subfolders(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension &&
           (strcasecmp(extension, ".json") == 0 || strcasecmp(extension, ".onnx") == 0);
}

/* `to_home` is for the model's folder, which a descriptor has none of. */
static void grant_model(const struct rules *rules, const char *path, bool is_descriptor,
                        uint64_t to_home)
{
    if (ztfs_is_remote(path)) /* its fetcher hands over each file of the cache */
        return;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (grant(rules, AT_FDCWD, folder, ACCESS_READ, to_home) == S_IFDIR) {
        grant_link_targets(rules, folder, true);
    } else if (!is_descriptor) {
        grant(rules, AT_FDCWD, path_up(folder), 0, to_home);
        grant_link_targets(rules, folder, may_name_subfolders(path));
    }
}

static void grant_plan(const struct rules *rules, const struct plan *plan)
{
    uint64_t to_target = plan->options.read_only ? ACCESS_READ : ACCESS_WRITE;
    grant_model(rules, plan->source, plan->source_fd >= 0,
                *plan->overlay ? ACCESS_READ : to_target);
    for (size_t i = 0; i < plan->input_count; i++)
        grant_model(rules, plan->inputs[i], false, ACCESS_READ);
    if (*plan->overlay) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s", plan->overlay);
        grant(rules, AT_FDCWD, folder, to_target, 0);
        grant(rules, AT_FDCWD, path_up(folder), 0, to_target);
    }
}

static void grant_instruments(const struct rules *rules)
{
    const char *code[] = {"/proc", "/usr", "/lib", "/lib64", "/etc/ld.so.cache", "/proc/self/exe"};
    for (size_t i = 0; i < COUNT_OF(code); i++)
        grant(rules, AT_FDCWD, code[i], ACCESS_READ, ACCESS_READ);
    const char *reports = getenv("ZTFS_REPORTS");
    if (reports)
        grant(rules, AT_FDCWD, reports, 0, ACCESS_WRITE);
#ifdef ZTFS_COVERAGE
    grant(rules, AT_FDCWD, ZTFS_BUILD_FOLDER, 0, ACCESS_WRITE);
#endif
}

int confine_files(const struct plan *plan, ztfs_error *error)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < 1)
        return 0;
    struct rules rules = {.known = (ACCESS_REFER - 1) | (version >= 2 ? ACCESS_REFER : 0) |
                                   (version >= 3 ? ACCESS_TRUNCATE : 0)};
    struct landlock_ruleset_attr handled = {.handled_access_fs = rules.known};
    rules.ruleset = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules.ruleset < 0)
        return fail_errno(error, "cannot make the Landlock rules");

    grant_plan(&rules, plan);
    if (INSTRUMENTED)
        grant_instruments(&rules);
    int result = 1;
    if (syscall(SYS_landlock_restrict_self, rules.ruleset, 0) < 0)
        result = fail_errno(error, "cannot enforce the Landlock rules");
    close(rules.ruleset);
    return result;
}

void confine_explain(ztfs_error *error)
{
    if (error->code != EACCES || !search_was_cut)
        return;
    ztfs_error cause = *error;
    ztfs_error_set(error, EACCES,
                   "%s; a mount follows the symlinks of only %d folders, so give the model a "
                   "folder of its own",
                   cause.message, FOLDERS_MAX);
}
