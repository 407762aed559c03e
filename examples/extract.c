/*
 * Copies one tensor of any model into a new .zt, then appends a second from memory.
 *
 *     cc extract.c $(pkg-config --cflags --libs ztfs) -o extract
 *     ./extract model.safetensors norm.weight out.zt
 */
#include <errno.h>
#include <stdio.h>
#include <ztfs.h>

static int create(const char *path, const ztfs_model *source, const char *name, ztfs_error *error)
{
    const ztfs_object *object = ztfs_find(source, name);
    if (!object) {
        ztfs_error_set(error, ENOENT, "no tensor is named '%s'", name);
        return -1;
    }
    ztfs_writer *writer = NULL;
    int failed = ztfs_writer_create(&writer, path, NULL, error) ||
                 ztfs_writer_copy(writer, object, NULL, &(ztfs_encoding){.zstd = true}, error) ||
                 ztfs_writer_commit(writer, NULL, error);
    ztfs_writer_free(writer);
    return failed;
}

static int append(const char *path, ztfs_error *error)
{
    static const float values[2][2] = {{1, 0}, {0, 1}};
    const ztfs_part data = {.role = "data", .dtype = ZTFS_F32, .nbytes = sizeof values};
    const ztfs_object identity = {.name = "identity",
                                  .layout = "dense",
                                  .shape = (const uint64_t[]){2, 2},
                                  .rank = 2,
                                  .parts = &data,
                                  .part_count = 1};
    ztfs_model *model = NULL;
    ztfs_target *target = NULL;
    ztfs_writer *writer = NULL;
    int failed = ztfs_open(&model, path, NULL, error) || ztfs_target_open(&target, model, error) ||
                 ztfs_writer_append(&writer, target, error) ||
                 ztfs_writer_add(writer, &identity, &(ztfs_input){.bytes = values}, NULL, error) ||
                 ztfs_writer_commit(writer, NULL, error);
    ztfs_writer_free(writer);
    ztfs_target_close(target);
    ztfs_close(model);
    return failed;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: extract MODEL NAME OUT.zt\n", stderr);
        return 2;
    }
    ztfs_model *source = NULL;
    ztfs_error error;
    int failed = ztfs_open(&source, argv[1], NULL, &error) ||
                 create(argv[3], source, argv[2], &error) || append(argv[3], &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    ztfs_close(source);
    return failed;
}
