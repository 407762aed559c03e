/* Finding and starting the programs that come with ztfs. */
#pragma once

#include "util.h"

#include <sys/types.h>

/* Looks beside the running program, then where it is installed. `purpose` is for the error. */
int program_find(char path[PATH_MAX], const char *name, const char *purpose, ztfs_error *error);

/* Makes `streams` its standard three, and gives it every signal's default. */
int program_start(pid_t *pid, const char *path, char *const *arguments, char *const *variables,
                  const int streams[3], ztfs_error *error);
