/*
 * Lists the tensors of a model in any format, and adds up the bytes of each.
 *
 *     cc sum.c $(pkg-config --cflags --libs ztfs) -o sum && ./sum model.gguf
 */
#include <inttypes.h>
#include <stdio.h>
#include <ztfs.h>

static int sum_part(uint64_t *sum, const ztfs_part *part, ztfs_error *error)
{
    static uint8_t copy[1 << 20];
    ztfs_advise(part, 0, sizeof copy, ZTFS_PREFETCH);
    for (uint64_t offset = 0; offset < part->nbytes; offset += sizeof copy) {
        size_t length = part->nbytes - offset < sizeof copy ? part->nbytes - offset : sizeof copy;
        const void *in_place;
        if (ztfs_borrow(part, &in_place, offset, length, error) ||
            (!in_place && ztfs_read(part, copy, offset, length, error)))
            return -1;
        const uint8_t *bytes = in_place ? in_place : copy;
        for (size_t i = 0; i < length; i++)
            *sum += bytes[i];
        if (in_place)
            ztfs_release(part, offset, length);
    }
    ztfs_advise(part, 0, part->nbytes, ZTFS_EVICT_MAP);
    return 0;
}

static int sum_model(const ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        uint64_t sum = 0;
        for (size_t part = 0; part < object->part_count; part++)
            if (sum_part(&sum, &object->parts[part], error))
                return -1;
        char name[256];
        ztfs_printable(name, sizeof name, object->name);
        printf("%s %s %" PRIu64 "\n", name, ztfs_dtype_name(object->parts[0].dtype), sum);
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: sum MODEL\n", stderr);
        return 2;
    }
    ztfs_model *model = NULL;
    ztfs_error error;
    int failed = ztfs_open(&model, argv[1], NULL, &error) || sum_model(model, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    ztfs_close(model);
    return failed;
}
