/* Who may do what. The kernel enforces it. */
#pragma once

#include "../fs.h"

#include <sys/stat.h>

struct access {
    uid_t uid;
    gid_t gid;
    mode_t read;   /* within 0444: who may read tensors */
    mode_t write;  /* within 0222: who may stage */
    mode_t search; /* within 0111, in a folder: who may pass */
};

/* Decides that from the model's files and the options. docs/reference/safety.md gives the rules. */
int access_survey(struct access *out, const ztfs_model *model, const struct fs_options *options,
                  ztfs_error *error);

/* A folder that the mount shows, and those above it. The kernel checks who passes through them. */
struct way {
    dev_t device;
    ino_t inode;
    const struct way *above;
};

/* The steps of access_survey(), for the files of one thing that is shown in the folder `way`. */
struct survey {
    const struct fs_options *options;
    const struct way *way; /* NULL at the top of a mount */
    uid_t uid;             /* with `gid`, what the classes of users are */
    gid_t gid;
    mode_t granted;
};

struct survey survey_start(const struct stat *entry, const struct fs_options *options,
                           const struct way *way);
void survey_file(struct survey *survey, const char *path, const struct stat *file);
struct access survey_finish(const struct survey *survey);
