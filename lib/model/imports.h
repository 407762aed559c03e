/*
 * The functions and classes that a model's pickles name. ztfs calls none of them, but the next
 * program may, so verifying tells of those that torch.load(weights_only=True) would not allow.
 */
#pragma once

#include "builder.h"

enum import_risk {
    IMPORT_ALLOWED, /* by weights_only */
    IMPORT_UNKNOWN,
    IMPORT_HARMFUL, /* it can run code, touch files or reach the network */
};

#define IMPORT_NAME_SIZE 256
#define IMPORTS_MAX 10000 /* the largest real pickles have a few hundred */

/* Also spells it as Python 3 does, as in "builtins.eval". */
enum import_risk import_judge(char spelled[IMPORT_NAME_SIZE], ztfs_bytes module, ztfs_bytes name);

/*
 * This function unpickles its argument without restraint. A parser counts each use of it in
 * `unread_pickles`, and takes one off for each argument that it has read.
 */
#define NESTED_LOADER "torch.storage._load_from_bytes"

/* Those that weights_only does not allow, each once. */
struct imports {
    const char *names[IMPORTS_MAX];
    size_t count;
    bool overflowed;
    uint64_t unread_pickles;
};

/* Those of a parsed model, or NULL if it has none. */
struct imports *imports_of(const ztfs_model *stored);

/* For a parser: records one. */
int model_add_import(ztfs_model *model, ztfs_bytes module, ztfs_bytes name, ztfs_error *error);

/* Adds those of a parsed model that `into` lacks, each as "NAME in PATH" if there is a path. */
int imports_gather(ztfs_model *into, const ztfs_model *stored, const char *path, ztfs_error *error);

/* Fails, naming them, if a parsed model has harmful ones or, with `-o strict`, unknown ones. */
int imports_check(const ztfs_model *stored, ztfs_error *error);
