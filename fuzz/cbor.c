/* CBOR: what is valid is its own normal form, and walking and encoding it gives the same bytes. */
#include "harness.h"

#include "encoding/cbor.h"

static void rebuild(struct buffer *out, ztfs_bytes value)
{
    struct cbor_items items = cbor_items(value);
    size_t start = out->size;
    ztfs_bytes key, content;
    uint64_t integer;
    double real;
    if (cbor_kind(value) == CBOR_MAP) {
        while (cbor_next_entry(&items, &key, &content)) {
            rebuild(out, key);
            rebuild(out, content);
        }
        fuzz_require(cbor_end_map(out, start) == 0);
    } else if (cbor_kind(value) == CBOR_ARRAY) {
        while (cbor_next(&items, &content))
            rebuild(out, content);
        cbor_end_array(out, start);
    } else if (cbor_uint(value, &integer)) {
        cbor_put_uint(out, integer);
    } else if (cbor_float(value, &real)) {
        cbor_put_float(out, real);
    } else if (cbor_text(value, &content)) {
        cbor_put_text(out, content);
    } else if (cbor_bytes(value, &content)) {
        cbor_put_bytes(out, content);
    } else {
        cbor_put_value(out, value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer normal = {0};
    AUTO_BUFFER struct buffer rebuilt = {0};
    ztfs_bytes input = {data, size};
    ztfs_error error;
    bool valid = cbor_validate(input, 0, &error) == 0;
    if (cbor_normalize(&normal, input, &error)) {
        fuzz_require(!valid);
        return 0;
    }
    ztfs_bytes value = buffer_bytes(&normal);
    fuzz_require(cbor_validate(value, 0, &error) == 0);
    fuzz_require(valid == bytes_equal(input, value));
    rebuild(&rebuilt, value);
    fuzz_require(bytes_equal(buffer_bytes(&rebuilt), value));

    ztfs_buffer json;
    fuzz_require(ztfs_cbor_to_json(&json, value, size % 4, &error) == 0);
    fuzz_require(utf8_valid((ztfs_bytes){json.data, json.size}));
    free(json.data);
    return 0;
}
