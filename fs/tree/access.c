/*
 * Who may read and stage. A model has one owner, one group and one mode, so it grants to each of
 * those three classes only what every file of the model, and every folder above them, grants to all
 * of that class.
 */
#include "access.h"

#include "log.h"
#include "util.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/xattr.h>

/* With an access list, the group's bits are only a mask, and any user may be barred by name. */
static bool may_have_access_list(const char *path)
{
    return getxattr(path, "system.posix_acl_access", NULL, 0) >= 0 ||
           (errno != ENODATA && errno != ENOTSUP);
}

static mode_t granted_by(const struct survey *survey, const char *path, const struct stat *file)
{
    mode_t owner = file->st_mode >> 6 & 7, group = file->st_mode >> 3 & 7, rest = file->st_mode & 7;
    if (may_have_access_list(path))
        group = rest = 0;
    if (file->st_gid != survey->gid)
        group = rest = group & rest;
    if (file->st_uid != survey->uid)
        owner = group & rest;
    return owner << 6 | group << 3 | rest;
}

static bool is_on_way(const struct way *way, const struct stat *folder)
{
    while (way && (way->device != folder->st_dev || way->inode != folder->st_ino))
        way = way->above;
    return way != NULL;
}

/*
 * All rights for the classes that can reach the file. It goes down by descriptors and must arrive
 * at that very file, so that nobody gains by changing a link meanwhile.
 */
static mode_t reaching(const struct survey *survey, const char *path, const struct stat *file)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return 0;
    /* The mounting user has shown that the way is open to them. */
    mode_t proven = survey->uid == getuid() ? S_IXUSR : 0, reached = 0777;
    AUTO_CLOSE int fd = open("/", O_PATH | O_CLOEXEC);
    struct stat step;
    for (char *name = resolved + 1; fd >= 0 && fstat(fd, &step) == 0;) {
        if (!*name)
            return step.st_dev == file->st_dev && step.st_ino == file->st_ino ? reached : 0;
        name[-1] = '\0';
        const char *folder = *resolved ? resolved : "/";
        mode_t passing = ((granted_by(survey, folder, &step) | proven) & 0111) * 7;
        if (!survey->way && (survey->granted & reached & ~passing & 0444))
            log_line("%s is closed to some users who may read %s, so the mount is too", folder,
                     path);
        reached = is_on_way(survey->way, &step) ? 0777 : reached & passing;
        name[-1] = '/';

        char *end = strchrnul(name, '/'), after = *end;
        *end = '\0';
        AUTO_CLOSE int above = fd;
        fd = openat(above, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        *end = after;
        name = end + (after != '\0');
    }
    return 0;
}

struct survey survey_start(const struct stat *entry, const struct fs_options *options,
                           const struct way *way)
{
    return (struct survey){options, way, entry->st_uid, entry->st_gid, 0777 & ~options->umask};
}

void survey_file(struct survey *survey, const char *path, const struct stat *file)
{
    if (ztfs_is_remote(path)) { /* whoever mounts it shares it, but alone may stage */
        survey->granted &= 0755;
        return;
    }
    survey->granted &= granted_by(survey, path, file);
    if (survey->options->allow_other)
        survey->granted &= reaching(survey, path, file);
}

struct access survey_finish(const struct survey *survey)
{
    const struct fs_options *options = survey->options;
    struct survey final = *survey;
    /* Without allow_other only the mounting user gets in, whose own rights the server has. */
    if (!options->allow_other) {
        final.uid = getuid();
        final.gid = getgid();
        final.granted |= S_IRWXU & ~options->umask;
    }
    return (struct access){.uid = options->uid == (uid_t)-1 ? final.uid : options->uid,
                           .gid = options->gid == (gid_t)-1 ? final.gid : options->gid,
                           .read = final.granted & 0444,
                           .write = final.granted & 0222,
                           .search = final.granted & 0111};
}

int access_survey(struct access *out, const ztfs_model *model, const struct fs_options *options,
                  ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    struct stat file;
    if (ztfs_is_remote(info->entry))
        ztfs_file_status(&file, model, 0);
    else if (stat(info->entry, &file))
        return fail_errno(error, "%s", info->entry);
    struct survey survey = survey_start(&file, options, NULL);
    for (size_t i = 0; i < info->file_count; i++) {
        ztfs_file_status(&file, model, i);
        survey_file(&survey, info->files[i], &file);
    }
    *out = survey_finish(&survey);
    return 0;
}
