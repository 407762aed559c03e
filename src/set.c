/* ztfs set: commit one attribute or one key of the configuration, with no mount. */
#include "cli.h"

#include "buffer.h"

#include <fcntl.h>
#include <signal.h>

enum { FLAG_JSON = 256, FLAG_CONFIG, READ_SIZE = 1 << 16 };

static bool as_json, to_config;

static int take_flag(int flag, const char *value)
{
    (void)value;
    *(flag == FLAG_JSON ? &as_json : &to_config) = true;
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

struct typed_setting {
    const char *key;
    ztfs_bytes value;
    ztfs_value_form form;
};

static int plan_attribute(ztfs_writer *writer, ztfs_model *model, struct typed_setting setting,
                          ztfs_error *error)
{
    ztfs_buffer map;
    if (ztfs_attribute_parse(&map, model, setting.key, setting.value, setting.form, error))
        return -1;
    int result = ztfs_writer_merge_attributes(writer, (ztfs_bytes){map.data, map.size}, error);
    free(map.data);
    return result;
}

/* A key is the configuration's if that has it, and otherwise an attribute. */
static int plan(ztfs_writer *writer, ztfs_model *model, struct typed_setting setting,
                bool no_config, ztfs_error *error)
{
    bool is_gguf = same_text(ztfs_model_info(model)->format, "gguf"), is_configured = false;
    if (is_gguf && same_text(setting.key, "chat_template"))
        setting.key = "tokenizer.chat_template";
    if (!is_gguf && !no_config && ztfs_names_file(&is_configured, model, "config.json", error))
        return -1;
    if (!is_configured && !to_config)
        return plan_attribute(writer, model, setting, error);
    if (!ztfs_writer_set_config(writer, setting.key, setting.value, setting.form, to_config, error))
        return 0;
    if (error->code != ENOENT || to_config)
        return -1;
    cli_warn("%s, so the key is set as an attribute; --config adds a key to config.json",
             error->message);
    return plan_attribute(writer, model, setting, error);
}

static int set(ztfs_model *model, char **operands, bool no_config, ztfs_error *error)
{
    const char *word = operands[2];
    AUTO_BUFFER struct buffer file = {0};
    if (*word == '@' && read_file(&file, word + 1, error))
        return -1;
    struct typed_setting setting = {operands[1],
                                    *word == '@' ? buffer_bytes(&file) : bytes_of(word),
                                    as_json        ? ZTFS_VALUE_JSON
                                    : *word == '@' ? ZTFS_VALUE_FILE
                                                   : ZTFS_VALUE_WORD};
    ztfs_target *target = NULL;
    ztfs_writer *writer = NULL;
    int result =
        ztfs_target_open(&target, model, error) || ztfs_writer_append(&writer, target, error);
    if (result == 0 && plan(writer, model, setting, no_config, error))
        result = fail_within(error, "%s", *word == '@' ? word + 1 : operands[0]);
    if (result == 0)
        result = ztfs_writer_commit(writer, NULL, error);
    ztfs_writer_free(writer);
    ztfs_target_close(target);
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
    int result = set(model, operands, options->model.no_config, &error);
    AUTO_FREE char *similar = result == 0 ? ztfs_similar_key(model, operands[1]) : NULL;
    if (similar)
        cli_warn("'%s' is a new key; if you meant '%s', `ztfs undo` takes it back", operands[1],
                 similar);
    const ztfs_info *info = ztfs_model_info(model);
    if (result == 0 && !info->overlay && !same_text(info->target, info->entry))
        cli_note("stored in %s; other programs see it through -o view or after `ztfs convert`",
                 info->target);
    ztfs_close(model);
    return result ? cli_fail(&error) : EXIT_SUCCESS;
}

const struct command set_command = {
    .name = "set",
    .usage = "[--json] [--config] SOURCE KEY VALUE",
    .summary = "commit one key of config.json, a chat template, or an attribute such as a GGUF key",
    .help = "KEY is one of config.json if that has it, with dots for nested ones. chat_template is "
            "the\n"
            "tokenizer's. Any other KEY is an attribute.\n"
            "VALUE is text if the key holds text. Otherwise it is JSON, or else text.\n"
            "@FILE stands for the text of a file.\n\n"
            "  --config   add KEY to config.json if that lacks it\n"
            "  --json     read VALUE as JSON in any case; null leaves an attribute out of views\n",
    .flags = (const struct option[]){{"json", no_argument, NULL, FLAG_JSON},
                                     {"config", no_argument, NULL, FLAG_CONFIG},
                                     {0}},
    .min_operands = 3,
    .max_operands = 3,
    .take_flag = take_flag,
    .run = run,
};
