/* The frames of a delta: any bytes as a coded one, and the round trip of any two halves. */
#include "harness.h"

#include "delta/frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct delta_encoder *encoder;
    if (size < 2 || size > DELTA_FRAME)
        return 0;
    struct delta_type type = {1U << (data[0] & 3), data[0] & 4};
    size_t length = (size_t)data[1] * 8;
    ztfs_bytes rest = {data + 2, size - 2};
    ztfs_error error;
    AUTO_FREE uint8_t *values = calloc(length + 1, 1);
    fuzz_require(values);
    fuzz_require(delta_decode(values, length, rest, type, &error) == 0 || error.code == EIO);

    size_t half = rest.size / 2 / type.width * type.width;
    AUTO_FREE uint8_t *coded = malloc(half + 1), *decoded = malloc(half + 1);
    encoder = encoder ? encoder : delta_encoder_new();
    fuzz_require(coded && decoded && encoder);
    ztfs_bytes frame = {coded,
                        delta_encode(encoder, coded, rest.data, rest.data + half, half, type)};
    memcpy(decoded, rest.data, half);
    fuzz_require(delta_decode(decoded, half, frame, type, &error) == 0);
    fuzz_require(memcmp(decoded, rest.data + half, half) == 0);
    return 0;
}
