/*
 * Who may read and stage. The mount has one owner, one group and one mode, so it grants to each of
 * those three classes only what every file of the model, and every folder above them, grants to all
 * of that class.
 */
#include "access.h"

#include "log.h"
#include "util.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

struct survey {
    struct stat entry; /* its owner and group are the classes */
    mode_t granted;
};

/* With an access list, the group's bits are only a mask, and any user may be barred by name. */
static bool may_have_access_list(const char *path)
{
    return getxattr(path, "system.posix_acl_access", NULL, 0) >= 0 ||
           (errno != ENODATA && errno != ENOTSUP);
}

static mode_t granted_by(const char *path, const struct stat *entry)
{
    struct stat file;
    if (stat(path, &file))
        return 0;
    mode_t owner = file.st_mode >> 6 & 7, group = file.st_mode >> 3 & 7, rest = file.st_mode & 7;
    if (may_have_access_list(path))
        group = rest = 0;
    if (file.st_gid != entry->st_gid)
        group = rest = group & rest;
    if (file.st_uid != entry->st_uid)
        owner = group & rest;
    return owner << 6 | group << 3 | rest;
}

static void survey_folders_above(struct survey *survey, const char *file)
{
    char resolved[PATH_MAX];
    if (!realpath(file, resolved)) {
        survey->granted = 0;
        return;
    }
    /* The mounting user has shown that the way is open to them. */
    mode_t proven = survey->entry.st_uid == getuid() ? S_IXUSR : 0;
    for (char *folder = resolved; strcmp(folder, "/") != 0;) {
        folder = dirname(folder);
        mode_t passing = ((granted_by(folder, &survey->entry) | proven) & 0111) * 7;
        if (survey->granted & ~passing & 0444)
            log_line("%s is closed to some users who may read %s, so the mount is too", folder,
                     file);
        survey->granted &= passing;
    }
}

int access_survey(struct access *out, const ztfs_info *info, const struct fs_options *options,
                  ztfs_error *error)
{
    struct survey survey = {.granted = 0666 & ~options->umask};
    if (stat(info->entry, &survey.entry))
        return fail_errno(error, "%s", info->entry);
    for (size_t i = 0; i < info->file_count; i++) {
        survey.granted &= granted_by(info->files[i], &survey.entry);
        if (options->allow_other)
            survey_folders_above(&survey, info->files[i]);
    }
    /* Without allow_other only the mounting user gets in, whose own rights the server has. */
    if (!options->allow_other) {
        survey.entry.st_uid = getuid();
        survey.entry.st_gid = getgid();
        survey.granted |= (S_IRUSR | S_IWUSR) & ~options->umask;
    }
    *out = (struct access){.uid = options->uid == (uid_t)-1 ? survey.entry.st_uid : options->uid,
                           .gid = options->gid == (gid_t)-1 ? survey.entry.st_gid : options->gid,
                           .read = survey.granted & 0444,
                           .write = survey.granted & 0222};
    return 0;
}
