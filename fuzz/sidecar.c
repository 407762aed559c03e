/* Sidecars and attributes. What is accepted is valid, and means the same when it is read back. */
#include "harness.h"

static void check_attributes(ztfs_bytes text)
{
    ztfs_buffer first, second;
    ztfs_error error;
    if (ztfs_attributes_parse(&first, text, &error))
        return;
    ztfs_bytes map = {first.data, first.size};
    fuzz_require(ztfs_attributes_parse(&second, map, &error) == 0);
    fuzz_require(bytes_equal(map, (ztfs_bytes){second.data, second.size}));
    free(first.data);
    free(second.data);
}

static ztfs_buffer describe(const ztfs_sidecar *sidecar)
{
    ztfs_object object = sidecar->object;
    ztfs_buffer description;
    ztfs_error error;
    object.name = "w";
    fuzz_require(ztfs_validate(&object, &error) == 0);
    fuzz_require(ztfs_describe(&description, &object, &error) == 0);
    return description;
}

static void check_round_trip(const ztfs_sidecar *sidecar)
{
    for (size_t i = 0; i < sidecar->object.part_count; i++)
        if (sidecar->object.parts[i].nbytes == ZTFS_SIZE_UNSTATED)
            return;
    ztfs_buffer first = describe(sidecar);
    ztfs_bytes text = {first.data, first.size};
    ztfs_sidecar *again;
    ztfs_error error;
    fuzz_require(ztfs_sidecar_parse(&again, text, &error) == 0);
    ztfs_buffer second = describe(again);
    fuzz_require(bytes_equal(text, (ztfs_bytes){second.data, second.size}));
    ztfs_sidecar_free(again);
    free(first.data);
    free(second.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ztfs_bytes text = {data, size};
    check_attributes(text);
    ztfs_sidecar *sidecar;
    ztfs_error error;
    if (ztfs_sidecar_parse(&sidecar, text, &error) == 0) {
        check_round_trip(sidecar);
        ztfs_sidecar_free(sidecar);
    }
    return 0;
}
