/* Who may do what. The kernel enforces it. */
#pragma once

#include "../fs.h"

struct access {
    uid_t uid;
    gid_t gid;
    mode_t read;  /* within 0444: who may read tensors */
    mode_t write; /* within 0222: who may stage */
};

/* Decides that from the model's files and the options. docs/safety.md gives the rules. */
int access_survey(struct access *out, const ztfs_info *info, const struct fs_options *options,
                  ztfs_error *error);
