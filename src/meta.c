/* ztfs meta: a model's attributes, an object's description or a sidecar, as JSON. */
#include "inspect.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TERMINAL_ARRAY_LIMIT 16

static int print_json(ztfs_bytes cbor, ztfs_error *error)
{
    ztfs_buffer json;
    if (ztfs_cbor_to_json(&json, cbor, isatty(STDOUT_FILENO) ? TERMINAL_ARRAY_LIMIT : 0, error))
        return -1;
    puts((const char *)json.data);
    free(json.data);
    return 0;
}

static int print_and_free(ztfs_buffer cbor, ztfs_error *error)
{
    int result = print_json((ztfs_bytes){cbor.data, cbor.size}, error);
    free(cbor.data);
    return result;
}

static bool is_sidecar(const char *path, struct stat *status)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".meta") == 0 && stat(path, status) == 0 &&
           S_ISREG(status->st_mode);
}

static int read_sidecar(ztfs_buffer *out, const char *path, size_t size, ztfs_error *error)
{
    if (size > ZTFS_MAX_HEADER) {
        ztfs_error_set(error, EFBIG, "too large for a sidecar: the limit is 1 GiB");
        return -1;
    }
    FILE *file = fopen(path, "rbe");
    out->data = file ? malloc(size + 1) : NULL;
    if (out->data)
        out->size = fread(out->data, 1, size, file);
    bool failed = !out->data || ferror(file);
    if (failed)
        ztfs_error_set(error, errno, "%s", strerror(errno));
    if (file)
        fclose(file);
    return failed ? -1 : 0;
}

/* One in the tree is a CBOR map; one that is meant for staging/ may be JSON. */
static int print_sidecar(ztfs_bytes content, ztfs_error *error)
{
    enum { MAJOR_TYPE_MAP = 5 };
    if (content.size > 0 && content.data[0] >> 5 == MAJOR_TYPE_MAP)
        return print_json(content, error);
    ztfs_buffer cbor;
    return ztfs_attributes_parse(&cbor, content, error) ? -1 : print_and_free(cbor, error);
}

static int show_sidecar(const char *path, size_t size)
{
    ztfs_error error;
    ztfs_buffer content = {0};
    bool failed = read_sidecar(&content, path, size, &error) ||
                  print_sidecar((ztfs_bytes){content.data, content.size}, &error);
    free(content.data);
    if (!failed)
        return EXIT_SUCCESS;
    ztfs_error_prefix(&error, "%s", path);
    return cli_fail(&error);
}

static int show_attributes(const ztfs_model *model)
{
    static const uint8_t empty_map = 0xa0;
    ztfs_bytes attributes = ztfs_model_info(model)->attributes;
    ztfs_error error;
    if (print_json(attributes.size > 0 ? attributes : (ztfs_bytes){&empty_map, 1}, &error))
        return cli_fail(&error);
    return EXIT_SUCCESS;
}

static int show_object(const ztfs_model *model, const char *source, const char *name)
{
    const ztfs_object *object = find_object(model, source, name, "");
    if (!object)
        return EXIT_FAILURE;
    ztfs_error error;
    ztfs_buffer cbor;
    if (ztfs_describe(&cbor, object, &error) || print_and_free(cbor, &error))
        return cli_fail(&error);
    return EXIT_SUCCESS;
}

static int run(struct fs_options *options, char **operands, int count)
{
    struct stat file;
    if (count == 1 && is_sidecar(operands[0], &file))
        return show_sidecar(operands[0], file.st_size);

    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    int status = count > 1 ? show_object(model, operands[0], operands[1]) : show_attributes(model);
    ztfs_close(model);
    return status;
}

const struct command meta_command = {
    .name = "meta",
    .usage = "SOURCE [NAME]",
    .summary = "print attributes, a tensor's description or a .meta file as JSON",
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
