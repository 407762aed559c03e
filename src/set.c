/* ztfs set: commit one attribute, with no mount. */
#include "cli.h"

#include "buffer.h"

#include <fcntl.h>
#include <signal.h>

enum { FLAG_JSON = 256, READ_SIZE = 1 << 16 };

static bool as_json;

static int take_flag(int flag, const char *value)
{
    (void)flag, (void)value;
    as_json = true;
    return 0;
}

/* It may be a pipe, such as /dev/stdin. The library refuses what is past the limit. */
static int read_file(struct buffer *out, const char *path, ztfs_error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail_errno(error, "%s", path);
    for (ssize_t count = 1; count > 0 && out->size <= ZTFS_MAX_VALUE;) {
        uint8_t piece[READ_SIZE];
        if ((count = read(fd, piece, sizeof piece)) < 0)
            return fail_errno(error, "%s", path);
        buffer_put(out, piece, count);
        if (out->failed)
            return fail_memory(error);
    }
    return 0;
}

static int commit(ztfs_model *model, ztfs_bytes map, ztfs_error *error)
{
    ztfs_target *target = NULL;
    ztfs_writer *writer = NULL;
    bool done = ztfs_target_open(&target, model, error) == 0 &&
                ztfs_writer_append(&writer, target, error) == 0 &&
                ztfs_writer_merge_attributes(writer, map, error) == 0 &&
                ztfs_writer_commit(writer, NULL, error) == 0;
    ztfs_writer_free(writer);
    ztfs_target_close(target);
    return done ? 0 : -1;
}

static int set(ztfs_model *model, char **operands, ztfs_error *error)
{
    const char *key = operands[1], *word = operands[2];
    AUTO_BUFFER struct buffer file = {0};
    if (*word == '@' && read_file(&file, word + 1, error))
        return -1;
    ztfs_value_form form = as_json        ? ZTFS_VALUE_JSON
                           : *word == '@' ? ZTFS_VALUE_FILE
                                          : ZTFS_VALUE_WORD;
    ztfs_buffer map;
    if (ztfs_attribute_parse(&map, model, key, *word == '@' ? buffer_bytes(&file) : bytes_of(word),
                             form, error))
        return fail_within(error, "%s", *word == '@' ? word + 1 : operands[0]);
    int result = commit(model, (ztfs_bytes){map.data, map.size}, error);
    free(map.data);
    return result;
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    if (!*operands[1])
        return cli_usage("the KEY is empty");
    options->model.view = ZTFS_VIEW_TENSORS;
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and says why */
    ztfs_error error;
    int result = set(model, operands, &error);
    const ztfs_info *info = ztfs_model_info(model);
    if (result == 0 && !info->overlay && !same_text(info->target, info->entry))
        cli_warn("stored in %s; other programs see it through -o view or after `ztfs convert`",
                 info->target);
    ztfs_close(model);
    return result ? cli_fail(&error) : EXIT_SUCCESS;
}

const struct command set_command = {
    .name = "set",
    .usage = "[--json] SOURCE KEY VALUE",
    .summary = "commit one attribute, such as a GGUF key",
    .help = "VALUE is text if the key holds text. Otherwise it is JSON, or else text.\n"
            "@FILE stands for the text of a file.\n\n"
            "  --json   read VALUE as JSON in any case; null leaves the key out of views\n",
    .flags = (const struct option[]){{"json", no_argument, NULL, FLAG_JSON}, {0}},
    .min_operands = 3,
    .max_operands = 3,
    .take_flag = take_flag,
    .run = run,
};
