/* What a path under staging/ means in the model. These take no lock of staging's. */
#pragma once

#include "../tree/volume.h"
#include "util.h"

/* All NULL and false where the model has nothing. */
struct meaning {
    const ztfs_object *object; /* NULL in a side file, and in a directory that only leads on */
    const ztfs_part *part;     /* NULL in a directory */
    bool is_directory;
};

/* What `model` holds at the path. Nothing is at a sidecar's path, or at one with a dot name. */
int meaning_at(struct meaning *out, struct volume *volume, const ztfs_model *model,
               const char *path, ztfs_error *error);

/* The name that the path stands for, from malloc; NULL for a shortened path that the tree lacks. */
int name_at(char **out, struct volume *volume, const char *path, ztfs_error *error);

/* The object of that name, or NULL. */
int object_at(const ztfs_object **out, struct volume *volume, const ztfs_model *model,
              const char *path, ztfs_error *error);

/* The part at this path within the object's directory: its role, or that escaped. Or NULL. */
const ztfs_part *part_named(const ztfs_object *object, const char *path);

/* Whether its only part is "data", so that it is a file and not a directory. */
bool object_is_file(const ztfs_object *object);

/* Whether it is a dense u8[n] without attributes: bytes that nobody has described. */
bool object_is_bare(const ztfs_object *object);

/* Whether the two have one dtype and one logical type. */
bool parts_agree_in_type(const ztfs_part *a, const ztfs_part *b);

/* A file NAME.npy holds one nameless array, which becomes NAME. Gives its length, or else 0. */
size_t array_stem_length(const char *file);

/* How the object is stored now; the defaults for NULL. */
ztfs_encoding object_encoding(const ztfs_object *object);
