#include "attach.h"

#include "channel.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_AHEAD_MAX (1024 * MIB)

#define CONTAINER_FLAGS "--device /dev/fuse --cap-add SYS_ADMIN"

enum { HELPER_SOCKET = 3 };

/* The helper's complaints go to `output`. Its environment is small, so that they are in English. */
static int spawn_helper(pid_t *pid, const char *const *arguments, int socket, int output,
                        ztfs_error *error)
{
    char socket_variable[32];
    snprintf(socket_variable, sizeof socket_variable, "_FUSE_COMMFD=%d", HELPER_SOCKET);
    char *environment[] = {socket_variable, NULL};

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, output, fd);
    if (socket >= 0)
        posix_spawn_file_actions_adddup2(&actions, socket, HELPER_SOCKET);
    int code = posix_spawnp(pid, arguments[0], &actions, NULL, (char **)arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (code != 0)
        return fail(error, code, "cannot run fusermount3: %s; install the fuse3 package",
                    strerror(code));
    return 0;
}

static int helper_failed(int output, ztfs_error *error)
{
    char text[1024] = "fusermount3 failed";
    ssize_t length = pread(output, text, sizeof text - 1, 0);
    if (length > 0)
        text[length - (text[length - 1] == '\n')] = '\0';
    if (strstr(text, "not found in /etc/mtab"))
        return fail(error, EPERM, "only root, or the user who mounted it, can unmount it");
    return fail(error, strstr(text, "resource busy") ? EBUSY : EPERM, "%s", text);
}

static void spell_helper_options(char *out, const struct fs_options *options)
{
    out += sprintf(out, "%s,nosuid,nodev,default_permissions,%s%s%ssubtype=ztfs,fsname=",
                   options->read_only ? "ro" : "rw", options->no_exec ? "noexec," : "",
                   options->allow_other ? "allow_other," : "",
                   options->auto_unmount ? "auto_unmount," : "");
    for (const char *c = options->source; *c; c++) {
        if (*c == ',' || *c == '\\')
            *out++ = '\\';
        *out++ = *c;
    }
    *out = '\0';
}

/* The helper sends one byte on the socket, and the FUSE descriptor with it. */
static int attach_with_helper(int *keeper, const struct plan *plan, int output, ztfs_error *error)
{
    char options[2 * PATH_MAX + 128];
    spell_helper_options(options, &plan->options);
    const char *arguments[] = {"fusermount3", "-o", options, "--", plan->mountpoint, NULL};

    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return fail(error, errno, "%s", strerror(errno));
    pid_t helper;
    int result = spawn_helper(&helper, arguments, pair[1], output, error);
    close(pair[1]);
    if (result == 0) {
        char byte;
        int fds[MESSAGE_FDS], fd_count;
        receive_with_fds(pair[0], &byte, 1, fds, &fd_count);
        if (fd_count > 0 && plan->options.auto_unmount) {
            *keeper = pair[0];
            return fds[0];
        }
        waitpid(helper, NULL, 0);
        result = fd_count > 0 ? fds[0] : helper_failed(output, error);
    }
    close(pair[0]);
    return result;
}

static int open_device(ztfs_error *error)
{
    int fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (fd >= 0)
        return fd;
    const char *fix = errno == ENOENT || errno == ENODEV ? "load the module with `modprobe fuse`"
                                                         : "its mode should be 0666";
    return fail(error, errno, "/dev/fuse: %s; %s, or start a container with " CONTAINER_FLAGS,
                strerror(errno), fix);
}

static int mount_directly(int fd, const struct plan *plan)
{
    const struct fs_options *options = &plan->options;
    char data[128];
    snprintf(data, sizeof data, "fd=%d,rootmode=%o,user_id=%u,group_id=%u,default_permissions%s",
             fd, S_IFDIR, getuid(), getgid(), options->allow_other ? ",allow_other" : "");
    unsigned long flags = MS_NOSUID | MS_NODEV | (options->read_only ? MS_RDONLY : 0) |
                          (options->no_exec ? MS_NOEXEC : 0);
    return mount(plan->source, plan->mountpoint, "fuse.ztfs", flags, data);
}

int attach(int *keeper, const struct plan *plan, ztfs_error *error)
{
    *keeper = -1;
    int fd = open_device(error);
    if (fd < 0)
        return -1;
    if (!plan->options.auto_unmount && mount_directly(fd, plan) == 0)
        return fd;
    int code = errno;
    close(fd);

    if (!plan->options.auto_unmount && (code != EPERM || geteuid() == 0))
        return fail(error, code, "%s: cannot mount: %s%s", plan->mountpoint, strerror(code),
                    code != EPERM && code != EACCES
                        ? ""
                        : "; start a container with " CONTAINER_FLAGS
                          ", and under AppArmor with --security-opt apparmor=unconfined");

    int output = memfd_create("fusermount3", MFD_CLOEXEC);
    fd = attach_with_helper(keeper, plan, output, error);
    close(output);
    if (fd < 0)
        ztfs_error_prefix(error, "%s", plan->mountpoint);
    return fd;
}

int detach(const char *mountpoint, bool lazy, ztfs_error *error)
{
    if (umount2(mountpoint, UMOUNT_NOFOLLOW | (lazy ? MNT_DETACH : 0)) == 0)
        return 0;
    if (errno != EPERM)
        return fail_errno(error, "%s: cannot unmount", mountpoint);

    const char *arguments[] = {"fusermount3", lazy ? "-uz" : "-u", "--", mountpoint, NULL};
    int output = memfd_create("fusermount3", MFD_CLOEXEC);
    pid_t helper;
    int status = 0;
    int result = spawn_helper(&helper, arguments, -1, output, error);
    if (result == 0 && waitpid(helper, &status, 0) == helper && status != 0)
        result = helper_failed(output, error);
    close(output);
    if (result < 0)
        ztfs_error_prefix(error, "%s", mountpoint);
    return result;
}

void device_folder(char out[64], dev_t device)
{
    snprintf(out, 64, "/sys/class/bdi/%u:%u", major(device), minor(device));
}

static int open_read_ahead(dev_t device, int flags)
{
    char folder[64], path[96];
    device_folder(folder, device);
    snprintf(path, sizeof path, "%s/read_ahead_kb", folder);
    return open(path, flags | O_CLOEXEC);
}

void read_ahead_set(dev_t device, uint64_t bytes)
{
    AUTO_CLOSE int fd = open_read_ahead(device, O_WRONLY);
    if (fd >= 0)
        dprintf(fd, "%" PRIu64 "\n", min_u64(bytes, READ_AHEAD_MAX) / KIB);
}

int read_ahead_get(dev_t device)
{
    char text[16] = "";
    AUTO_CLOSE int fd = open_read_ahead(device, O_RDONLY);
    return fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? (int)strtol(text, NULL, 10) : -1;
}
