#include "programs.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>

/* An executable may lie in a directory such as /tmp, where a stranger could plant a program. */
static bool is_trusted(const char *program, uid_t executable_owner)
{
    struct stat status;
    return stat(program, &status) == 0 &&
           (status.st_uid == 0 || status.st_uid == geteuid() || status.st_uid == executable_owner);
}

/* The file that holds this code: libztfs.so, as under Python, or else the executable. */
static bool own_file(char path[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info library;
    if (dladdr(&anchor, &library) && strstr(library.dli_fname, "/libztfs."))
        return realpath(library.dli_fname, path) != NULL;
    return own_executable(path);
}

int program_find(char path[PATH_MAX], const char *name, const char *purpose, ztfs_error *error)
{
    static const char *const places[] = {"", "../libexec/ztfs/"};
    char own[PATH_MAX];
    struct stat status;
    if (own_file(own)) {
        uid_t owner = stat(own, &status) == 0 ? status.st_uid : 0;
        *strrchr(own, '/') = '\0';
        for (size_t i = 0; i < COUNT_OF(places); i++)
            if (snprintf(path, PATH_MAX, "%s/%s%s", own, places[i], name) < PATH_MAX &&
                is_trusted(path, owner))
                return 0;
    }
    snprintf(path, PATH_MAX, "%s/ztfs/%s", ZTFS_LIBEXECDIR, name);
    if (access(path, F_OK) == 0)
        return 0;
    return fail(error, ENOENT,
                "%s needs the program %s, which is neither beside ztfs nor in %s/ztfs; "
                "`make install` puts it there",
                purpose, name, ZTFS_LIBEXECDIR);
}

/* The caller may be blocking or ignoring signals that the program relies on. */
static int spawn(pid_t *pid, const char *path, char *const *arguments, char *const *variables,
                 const posix_spawn_file_actions_t *actions)
{
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int code = posix_spawn(pid, path, actions, &attributes, arguments, variables);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* The streams are copied first, as they may be among the standard three. */
int program_start(pid_t *pid, const char *path, char *const *arguments, char *const *variables,
                  const int streams[3], ztfs_error *error)
{
    int copies[3], code = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        copies[i] = fcntl(streams[i], F_DUPFD_CLOEXEC, 3);
        if (code == 0)
            code = copies[i] < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, copies[i], i);
    }
    if (code == 0)
        code = spawn(pid, path, arguments, variables, &actions);
    for (int i = 0; i < 3; i++)
        cleanup_close(&copies[i]);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    return code == 0 ? 0 : fail_errno(error, "cannot run %s", path);
}
