#include "writing.h"

#include <dirent.h>
#include <fcntl.h>

ztfs_model *open_model(const char *path)
{
    ztfs_error error;
    ztfs_model *model = NULL;
    assert_ok(ztfs_open(&model, path, NULL, &error));
    return model;
}

struct stat status_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status;
}

ztfs_buffer read_whole_file(const char *path)
{
    size_t size = status_of(path).st_size;
    ztfs_buffer content = {malloc(size + 1), size};
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    ck_assert_int_eq(pread_all(fd, content.data, size, 0), 0);
    return content;
}

size_t count_files(void)
{
    struct dirent **entries;
    int count = scandir(".", &entries, NULL, NULL);
    ck_assert_int_ge(count, 2);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count - 2;
}

int plan_bytes(ztfs_writer *writer, const char *name, const void *bytes, size_t size,
               const ztfs_encoding *encoding, ztfs_error *error)
{
    ztfs_part part = {.role = "data", .dtype = ZTFS_U8, .nbytes = size};
    ztfs_object object = {name, "dense", &part.nbytes, 1, .parts = &part, .part_count = 1};
    return ztfs_writer_add(writer, &object, &(ztfs_input){.bytes = bytes}, encoding, error);
}

void commit_and_free(ztfs_writer *writer)
{
    ztfs_error error;
    assert_ok(ztfs_writer_commit(writer, NULL, &error));
    ztfs_writer_free(writer);
}

void create_seed(const char *path)
{
    ztfs_error error;
    ztfs_writer *writer = NULL;
    assert_ok(ztfs_writer_create(&writer, path, &(ztfs_create_options){.alignment = 4096}, &error));
    assert_ok(plan_bytes(writer, "old", OLD_TEXT, strlen(OLD_TEXT), NULL, &error));
    commit_and_free(writer);
}

ztfs_target *open_target(const char *path)
{
    ztfs_error error;
    ztfs_model *model = open_model(path);
    ztfs_target *target = NULL;
    assert_ok(ztfs_target_open(&target, model, &error));
    ztfs_close(model);
    return target;
}

ztfs_writer *begin_append(ztfs_target *target)
{
    ztfs_error error;
    ztfs_writer *writer = NULL;
    assert_ok(ztfs_writer_append(&writer, target, &error));
    return writer;
}

void append_text(ztfs_target *target, const char *name, const char *text)
{
    ztfs_error error;
    ztfs_writer *writer = begin_append(target);
    assert_ok(plan_bytes(writer, name, text, strlen(text), NULL, &error));
    commit_and_free(writer);
}

bool has_bytes(const ztfs_model *model, const char *name, const void *bytes, size_t size)
{
    const ztfs_object *object = ztfs_find(model, name);
    if (!object || object->parts[0].nbytes != size)
        return false;
    ztfs_error error;
    AUTO_FREE uint8_t *content = malloc(size + 1);
    return ztfs_read(object->parts, content, 0, size, &error) == 0 &&
           memcmp(content, bytes, size) == 0;
}
