#include "harness.h"

#include "encoding/cbor.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>

/* A small input may rightly describe terabytes, so only both ends of a large part are read. */
#define END_SIZE ((size_t)128 << 10)
#define READ_BUDGET (4 * MIB)

static char directory[PATH_MAX / 2];

void fuzz_fail(const char *what)
{
    fprintf(stderr, "does not hold: %s\n", what);
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_directory(void)
{
    nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_write(const char *name, const void *data, size_t size)
{
    static char path[PATH_MAX];
    if (!*directory) {
        snprintf(directory, sizeof directory, "%s/ztfs-fuzz-XXXXXX",
                 access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
        fuzz_require(mkdtemp(directory));
        atexit(remove_directory);
    }
    snprintf(path, sizeof path, "%s/%s", directory, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    fuzz_require(fd >= 0 && pwrite_all(fd, data, size, 0) == 0);
    return path;
}

const char *fuzz_write_llama(void)
{
    static const struct {
        const char *name, *shape;
        size_t count;
    } tensors[] = {{"model.embed_tokens.weight", "5,64", 320},
                   {"model.layers.0.self_attn.q_proj.weight", "8,64", 512},
                   {"model.layers.0.self_attn.q_proj.bias", "8", 8},
                   {"conv.weight", "2,2,3,3", 36}};
    AUTO_BUFFER struct buffer header = {0};
    AUTO_BUFFER struct buffer file = {0};
    size_t end = 0;
    for (size_t i = 0; i < COUNT_OF(tensors); end += 2 * tensors[i++].count)
        buffer_printf(
            &header, "%c\"%s\":{\"dtype\":\"BF16\",\"shape\":[%s],\"data_offsets\":[%zu,%zu]}",
            i ? ',' : '{', tensors[i].name, tensors[i].shape, end, end + 2 * tensors[i].count);
    buffer_printf(&header, "}");
    buffer_put_le(&file, header.size, sizeof(uint64_t));
    buffer_put(&file, header.data, header.size);
    for (size_t i = 0; i < end / 2; i++)
        buffer_put_le(&file, 0x3c00 + i, 2);
    return fuzz_write("llama.safetensors", file.data, file.size);
}

static void check_error(const ztfs_error *error)
{
    fuzz_require(error->code > 0 && *error->message);
    fuzz_require(ztfs_printable(NULL, 0, error->message) == strlen(error->message));
}

/* Reads a range, and requires a range within it to give the same bytes. */
static void read_twice(const ztfs_part *part, uint64_t offset, size_t length)
{
    static uint8_t whole[END_SIZE], inner[END_SIZE];
    ztfs_error error = {0};
    size_t skip = length / 3, rest = length / 2;
    if (ztfs_read(part, whole, offset, length, &error) ||
        ztfs_read(part, inner, offset + skip, rest, &error))
        check_error(&error);
    else
        fuzz_require(memcmp(whole + skip, inner, rest) == 0);
}

static void check_object(const ztfs_object *object, uint64_t *spent)
{
    ztfs_error error;
    ztfs_buffer sidecar;
    fuzz_require(utf8_valid(bytes_of(object->name)) && object->rank <= ZTFS_MAX_RANK);
    fuzz_require(ztfs_describe(&sidecar, object, &error) == 0);
    fuzz_require(cbor_validate((ztfs_bytes){sidecar.data, sidecar.size}, 0, &error) == 0);
    free(sidecar.data);
    for (size_t i = 0; i < object->part_count; i++) {
        const ztfs_part *part = &object->parts[i];
        size_t length = min_u64(part->nbytes, *spent < READ_BUDGET ? END_SIZE : 16);
        *spent += length;
        ztfs_advise(part, 0, length, ZTFS_PREFETCH);
        read_twice(part, 0, length);
        if (part->nbytes > length)
            read_twice(part, part->nbytes - length, length);
        ztfs_advise(part, 0, part->nbytes, ZTFS_EVICT_MAP);
        fuzz_require(ztfs_locate(part).encoding);
    }
}

static bool is_small(const ztfs_info *info)
{
    uint64_t total = 0;
    for (size_t i = 0; i < info->object_count && total <= READ_BUDGET; i++)
        for (size_t part = 0; part < info->objects[i]->part_count; part++)
            total += min_u64(info->objects[i]->parts[part].nbytes, READ_BUDGET + 1);
    return total <= READ_BUDGET;
}

int fuzz_open(const char *path, const struct open_options *options)
{
    ztfs_model *model;
    ztfs_error error = {0};
    if (ztfs_open_with(&model, path, options, &error)) {
        check_error(&error);
        return 0;
    }
    const ztfs_info *info = ztfs_model_info(model);
    fuzz_require(cbor_validate(info->attributes, 0, &error) == 0);
    uint64_t spent = 0;
    for (size_t i = 0; i < info->object_count; i++)
        check_object(info->objects[i], &spent);
    ztfs_verify_report report;
    if (is_small(info) && ztfs_verify(&report, model, false, NULL, &error))
        check_error(&error);
    ztfs_close(model);
    return 0;
}

int fuzz_open_text(const char *path, const char *text)
{
    AUTO_OPTIONS struct open_options options;
    ztfs_error error = {0};
    if (options_from_public(&options, &(ztfs_options){.text = text}, &error) == 0)
        return fuzz_open(path, &options);
    check_error(&error);
    return 0;
}

/* Checksums are left to ztfs_verify(), or no mutated part would ever reach its decoder's end. */
int fuzz_model(const uint8_t *data, size_t size, const char *name, const char *formats)
{
    struct open_options options = {
        .formats = formats, .cache_size = 8 * MIB, .verify = ZTFS_VERIFY_OFF, .constants = true};
    return fuzz_open(fuzz_write(name, data, size), &options);
}
