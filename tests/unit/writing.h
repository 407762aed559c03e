/* What the writer's suites share. Anything that fails here fails the test. */
#pragma once

#include "unit.h"

#include <sys/stat.h>

#define ZSTD_ENCODING (&(ztfs_encoding){.zstd = true})

ztfs_model *open_model(const char *path);
ztfs_buffer read_whole_file(const char *path);
struct stat status_of(const char *path);
size_t count_files(void); /* in the working directory, hidden ones too */

/* Plans a dense u8 tensor. Unlike the rest, it returns its error. */
int plan_bytes(ztfs_writer *writer, const char *name, const void *bytes, size_t size,
               const ztfs_encoding *encoding, ztfs_error *error);

/* Makes a file whose one tensor is "old", with the bytes of OLD_TEXT. */
#define OLD_TEXT "the first generation"
void create_seed(const char *path);

/* Takes the target of the model at `path`. */
ztfs_target *open_target(const char *path);
ztfs_writer *begin_append(ztfs_target *target);
void commit_and_free(ztfs_writer *writer);
void append_text(ztfs_target *target, const char *name, const char *text);

/* Whether the model has a tensor of that name and those bytes, which pass their checksum. */
bool has_bytes(const ztfs_model *model, const char *name, const void *bytes, size_t size);

static inline bool has_text(const ztfs_model *model, const char *name, const char *text)
{
    return has_bytes(model, name, text, strlen(text));
}
