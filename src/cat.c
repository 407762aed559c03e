/* ztfs cat: one part's bytes on stdout. */
#include "inspect.h"
#include "progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRITE_SIZE ((size_t)1 << 20)
#define EVICT_SIZE ((uint64_t)32 << 20) /* written bytes that may stay mapped */

enum { FLAG_NPY = 256 };

static bool as_npy;

static int take_flag(int flag, const char *value)
{
    (void)value;
    as_npy |= flag == FLAG_NPY;
    return 0;
}

static const ztfs_part *choose_part(const ztfs_object *object, const char *source, const char *role)
{
    const ztfs_part *part = role ? ztfs_object_part(object, role) : sole_part(object);
    if (part)
        return part;
    char roles[256] = "";
    for (size_t i = 0, used = 0; i < object->part_count && used < sizeof roles; i++)
        used += snprintf(roles + used, sizeof roles - used, "%s%s", i > 0 ? ", " : "",
                         object->parts[i].role);
    if (role)
        cli_warn("%s: '%s' has no part '%s'; it has: %s", source, object->name, role, roles);
    else
        cli_warn("%s: '%s' is made of parts; name one of: %s", source, object->name, roles);
    return NULL;
}

static int write_out(const uint8_t *bytes, size_t length, ztfs_error *error)
{
    while (length > 0) {
        ssize_t written = write(STDOUT_FILENO, bytes, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0) {
            ztfs_error_set(error, errno, "standard output: %s", strerror(errno));
            return -1;
        }
        bytes += written;
        length -= written;
    }
    return 0;
}

static int copy_out(const ztfs_part *part, const struct fs_options *options, bool fetches,
                    ztfs_error *error)
{
    static uint8_t spare[WRITE_SIZE];
    const ztfs_progress *progress = fetches ? progress_begin("fetching") : NULL;
    widen_pipe(STDOUT_FILENO, WRITE_SIZE);
    for (uint64_t done = 0; done < part->nbytes;) {
        size_t length = part->nbytes - done < WRITE_SIZE ? part->nbytes - done : WRITE_SIZE;
        const void *lent = NULL;
        if ((!fetches && ztfs_borrow(part, &lent, done, length, error)) ||
            (!lent && ztfs_read(part, spare, done, length, error)))
            return -1;
        int result = write_out(lent ? lent : spare, length, error);
        if (lent)
            ztfs_release(part, done, length);
        /* Only a later look tells whether borrowed bytes were still the source's. */
        if (ztfs_health(part, error) || result)
            return -1;
        done += length;
        if (progress)
            progress->report(progress->context, done, part->nbytes);
        if (done % EVICT_SIZE == 0)
            ztfs_advise(part, done - EVICT_SIZE, EVICT_SIZE, ZTFS_EVICT_MAP);
    }
    return options->model.verify == ZTFS_VERIFY_OFF ? 0 : ztfs_check(part, error);
}

static int print_part(const ztfs_model *model, const struct fs_options *options, char **operands,
                      int count)
{
    const ztfs_object *object = find_object(model, operands[0], operands[1], as_npy ? ".npy" : "");
    if (!object)
        return EXIT_FAILURE;
    const ztfs_part *part = choose_part(object, operands[0], count > 2 ? operands[2] : NULL);
    if (!part)
        return EXIT_FAILURE;
    if (isatty(STDOUT_FILENO)) {
        cli_warn("not writing binary data to a terminal; redirect it, or pipe it to od");
        return EXIT_FAILURE;
    }
    ztfs_error error;
    int result = copy_out(part, options, ztfs_is_remote(operands[0]), &error);
    progress_end();
    return result ? cli_fail(&error) : EXIT_SUCCESS;
}

static int run(struct fs_options *options, char **operands, int count)
{
    if (as_npy && (count > 2 || options->model.view != ZTFS_VIEW_TENSORS))
        return cli_usage("--npy takes a whole tensor, with no PART and no -o view");
    if (as_npy)
        options->model.view = ZTFS_VIEW_NPY;
    /* A strict view would be refused over the other tensors. */
    if (as_npy && options->model.strict && cli_add_step(options, "only", operands[1]))
        return EXIT_USAGE;

    /* Not cli_open(): what else was skipped is of no concern to a reader of one tensor. */
    ztfs_model *model = NULL;
    ztfs_error error;
    progress_of_fetches();
    int result = ztfs_open_with(&model, operands[0], &options->model, &error);
    progress_end();
    if (result)
        return cli_fail(&error);
    cli_print_notes(model, 0);

    int status = print_part(model, options, operands, count);
    ztfs_close(model);
    return status;
}

const struct command cat_command = {
    .name = "cat",
    .usage = "[--npy] SOURCE NAME [PART]",
    .summary = "write a tensor's bytes to standard output",
    .help = "  --npy    write a NumPy file; bf16 and smaller floats are widened to f32\n",
    .flags = (const struct option[]){{"npy", no_argument, NULL, FLAG_NPY}, {0}},
    .min_operands = 2,
    .max_operands = 3,
    .take_flag = take_flag,
    .run = run,
};
