/* What the subcommands share: arguments, messages and opening a source. */
#pragma once

#include "../fs/fs.h"

#include <getopt.h>

enum { EXIT_USAGE = 2 };

struct command {
    const char *name;
    const char *usage;          /* what follows the name */
    const char *summary;        /* one line for `ztfs --help` */
    const char *help;           /* its flags, a line each, for `ztfs NAME --help`; or NULL */
    const struct option *flags; /* long flags only, ending with zeros; or NULL */
    const char *letters;        /* its short flags, as getopt() takes them; or NULL */
    int min_operands, max_operands;
    enum option_scope scope; /* which options of -o it takes */

    /* Optional. Takes a letter, or one of `flags` by its `val`, from 256 up. Returns 0, or
     * cli_usage(). */
    int (*take_flag)(int flag, const char *value);

    /* `options` holds what -o said. Returns the exit status. */
    int (*run)(struct fs_options *options, char **operands, int count);
};

extern const struct command mount_command, umount_command, status_command, ls_command, meta_command,
    cat_command, verify_command, convert_command, remove_command, set_command, diff_command,
    delta_command, id_command, log_command, undo_command, compact_command, repair_command,
    cache_command;

/* Each prints one line on stderr, made safe for a terminal. */
void cli_warn(const char *format, ...) ZTFS_PRINTF(1, 2);
int cli_fail(const ztfs_error *error);                    /* returns EXIT_FAILURE */
int cli_usage(const char *format, ...) ZTFS_PRINTF(1, 2); /* returns EXIT_USAGE */

/* The same for what is only good to know, which cli_be_quiet() ends. */
void cli_note(const char *format, ...) ZTFS_PRINTF(1, 2);
void cli_be_quiet(void);

void cli_print_notes(const ztfs_model *model, size_t first);

/* Prints a model's notes, and the first few of its skipped entries. */
void cli_announce(const ztfs_model *model);

/* Opens a source and prints its notes and skipped entries, or prints the error and gives NULL. */
ztfs_model *cli_open(const char *path, const struct fs_options *options);

/* As options_parse() and options_add_step(), but they return 0 or the exit status. */
int cli_options(struct fs_options *options, const char *list, enum option_scope scope, bool sloppy);
int cli_add_step(struct fs_options *options, const char *name, const char *value);

#define SIDE_LISTS_MAX 64

/* What -a or -b says of one of two models. */
struct cli_side {
    const char *lists[SIDE_LISTS_MAX];
    size_t list_count;
    struct fs_options options; /* once it is settled; to be released */
};

/* Both return 0 or cli_usage(). A side's own options follow those of -o. */
int cli_side_add(struct cli_side *side, const char *list);
int cli_side_settle(struct cli_side *side, const struct fs_options *shared);

/* Spells a size for people, as in "1.5 GiB", and returns `out`. */
const char *cli_format_size(char out[16], uint64_t bytes);
