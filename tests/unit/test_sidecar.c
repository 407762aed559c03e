/* Sidecars and attributes as people write them. */
#include "unit.h"

#include "encoding/cbor.h"

static ztfs_error error;
static ztfs_sidecar *sidecar;

/* JSON with ' for ", which C can quote. */
static int parse(const char *text)
{
    AUTO_FREE char *json = strdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    ztfs_sidecar_free(sidecar);
    sidecar = NULL;
    return ztfs_sidecar_parse(&sidecar, bytes_of(json), &error);
}

static uint64_t size_of(const char *role)
{
    return ztfs_object_part(&sidecar->object, role)->nbytes;
}

START_TEST(a_short_sidecar_gets_the_defaults)
{
    assert_ok(parse("{'dtype': 'f32', 'shape': [2, 3], 'type': null, 'attributes': {}}"));
    const ztfs_object *object = &sidecar->object;
    ck_assert(!object->name && !object->parts[0].type && object->attributes.size == 0);
    ck_assert_str_eq(object->layout, "dense");
    ck_assert(object->rank == 2 && object->shape[0] == 2 && object->shape[1] == 3);
    ck_assert_uint_eq(size_of("data"), 24);
    ck_assert(!sidecar->has_parts && !sidecar->states_encoding && !sidecar->states_digest);
    ck_assert(!sidecar->retype && !sidecar->encoding.zstd);
}
END_TEST

START_TEST(wishes_are_recorded)
{
    assert_ok(parse("{'name': 'w', 'dtype': 'u8', 'shape': [], 'encoding': 'zstd', 'level': -5,"
                    " 'digest': 'sha256', 'retype': true}"));
    ck_assert_str_eq(sidecar->object.name, "w");
    ck_assert(sidecar->states_encoding && sidecar->encoding.zstd && sidecar->encoding.level == -5);
    ck_assert(sidecar->states_digest && sidecar->encoding.digest == ZTFS_DIGEST_SHA256);
    ck_assert(sidecar->retype);
    assert_ok(parse("{'dtype': 'u8', 'shape': [], 'encoding': 'raw', 'digest': 'xxh3'}"));
    ck_assert(sidecar->states_encoding && !sidecar->encoding.zstd && sidecar->states_digest);
}
END_TEST

static const struct {
    const char *fields, *dtype, *type;
    uint64_t nbytes;
} spellings[] = {
    {"'dtype': 'float32'", "f32", NULL, 12},
    {"'dtype': 'torch.bfloat16'", "bf16", NULL, 6},
    {"'dtype': 'torch.long'", "i64", NULL, 24},
    {"'dtype': 'np.uint16'", "u16", NULL, 6},
    {"'dtype': '<i8'", "i64", NULL, 24},
    {"'dtype': 'F16', 'type': 'f16'", "f16", NULL, 6},
    {"'dtype': 'bool'", "u8", "bool", 3},
    {"'dtype': 'complex64'", "f32", "complex64", 24},
    {"'dtype': 'F8_E4M3'", "u8", "f8_e4m3fn", 3},
    {"'type': 'f4_e2m1'", "u8", "f4_e2m1", 2},
    {"'dtype': 'u8', 'type': 'float8_e5m2'", "u8", "f8_e5m2", 3},
    {"'dtype': 'u16', 'type': 'acme.f12'", "u16", "acme.f12", ZTFS_SIZE_UNSTATED},
};

START_TEST(types_are_known_by_their_usual_names)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "{'shape': [3], %s}", spellings[_i].fields);
    assert_ok(parse((char *)text.data));
    const ztfs_part *part = sidecar->object.parts;
    ck_assert_str_eq(ztfs_dtype_name(part->dtype), spellings[_i].dtype);
    ck_assert_pstr_eq(part->type, spellings[_i].type);
    ck_assert_uint_eq(part->nbytes, spellings[_i].nbytes);
}
END_TEST

START_TEST(gguf_blocks_need_only_their_layout)
{
    uint64_t block_bytes;
    assert_ok(parse("{'layout': 'gguf.q4_k/1', 'shape': [2, 512], 'attributes': {'a': 1}}"));
    ck_assert_uint_eq(size_of("data"), 4 * 144);
    ck_assert(cbor_uint(cbor_get(sidecar->object.attributes, "block_bytes"), &block_bytes));
    ck_assert(block_bytes == 144 && cbor_items(sidecar->object.attributes).count == 3);
    assert_ok(parse("{'layout': 'gguf.q8_1/1', 'shape': [32], 'attributes': {'block_bytes': 40}}"));
    ck_assert_uint_eq(size_of("data"), 40);
}
END_TEST

START_TEST(sizes_of_parts_are_derived_where_the_layout_allows)
{
    assert_ok(parse("{'layout': 'zt.sparse_csr/1', 'shape': [4, 9], 'parts': {'values': {'dtype':"
                    " 'f16'}, 'indptr': {'dtype': 'u32'}, 'indices': {'dtype': 'u32'}}}"));
    ck_assert(sidecar->has_parts && size_of("indptr") == 20);
    ck_assert(size_of("values") == ZTFS_SIZE_UNSTATED && size_of("indices") == ZTFS_SIZE_UNSTATED);
    ck_assert_str_eq(sidecar->object.parts[0].role, "indices");
    assert_ok(parse("{'layout': 'zt.sparse_coo/1', 'shape': [4, 9], 'parts': {'values': {'dtype':"
                    " 'f16'}, 'coords': {'dtype': 'u32', 'nbytes': 24}}}"));
    ck_assert_uint_eq(size_of("values"), 6);
    assert_ok(parse("{'layout': 'zt.quant_group/1', 'shape': [4, 8], 'parts': {'data': {'dtype':"
                    " 'i8'}, 'scales': {'dtype': 'f32'}}, 'attributes': {'bits': 8, 'axis': 0,"
                    " 'group_size': 0, 'scale_form': 'f32_factors', 'zero_point': {'form': 'none'},"
                    " 'packing': {'word': 'u8', 'order': 'lsb_first', 'per_word': 1}}}"));
    ck_assert(size_of("data") == 32 && size_of("scales") == ZTFS_SIZE_UNSTATED);
}
END_TEST

static const struct {
    const char *text, *says;
} faults[] = {
    {"", "empty"},
    {"[1]", "JSON object"},
    {"{\n'dtype': f32}", "line 2"},
    {"{'shape': [], 'shape': []}", "duplicate"},
    {"{'dtype': 'f32', 'shape': [], 'shpae': 1}", "unknown key 'shpae'"},
    {"\xa1\x01\x02", "not text"},
    {"\xa1\x01", "CBOR"},
    {"{'dtype': 'f32'}", "'shape' is missing"},
    {"{'shape': [1]}", "'dtype' is missing"},
    {"{'dtype': 'f32', 'shape': [-1]}", "negative"},
    {"{'dtype': 'f32', 'shape': '2,3'}", "not text"},
    {"{'dtype': 'f32', 'shape': [4294967296, 4294967296]}", "overflows"},
    {"{'dtype': 'float', 'shape': []}", "unknown dtype 'float'"},
    {"{'dtype': '>f4', 'shape': []}", "unknown dtype"},
    {"{'dtype': 'f32', 'type': 'bool', 'shape': []}", "needs dtype u8"},
    {"{'dtype': 'bool', 'type': 'f8_e5m2', 'shape': []}", "contradicts"},
    {"{'dtype': 'f32', 'shape': [2], 'nbytes': 9}", "need 8"},
    {"{'dtype': 'u8', 'shape': [], 'layout': 'dense\\u0000'}", "NUL"},
    {"{'dtype': 'u8', 'shape': [], 'layout': 'zt.mx/1'}", "needs a part 'scales'"},
    {"{'layout': 'gguf.future/1', 'shape': [32]}", "'elems_per_block' is missing"},
    {"{'dtype': 'u8', 'shape': [], 'attributes': {'': 1}}", "empty"},
    {"{'dtype': 'u8', 'shape': [], 'encoding': 'gzip'}", "'encoding' must"},
    {"{'dtype': 'u8', 'shape': [], 'level': 3}", "'level' needs"},
    {"{'dtype': 'u8', 'shape': [], 'encoding': 'zstd', 'level': 23}", "to 22"},
    {"{'dtype': 'u8', 'shape': [], 'digest': 'xxh3:00'}", "'digest' must"},
    {"{'dtype': 'u8', 'shape': [], 'retype': 1}", "true or false"},
    {"{'dtype': 'u8', 'shape': [], 'parts': {}}", "inside each part"},
    {"{'shape': [], 'parts': {}}", "no parts"},
    {"{'shape': [], 'parts': {'data': 'f32'}}", "'data' must be a map"},
    {"{'shape': [], 'parts': {'data': {'dtype': 'u8', 'shape': []}}}", "part 'data': unknown key"},
};

START_TEST(a_fault_is_named)
{
    assert_fails(parse(faults[_i].text), faults[_i].says);
    ck_assert_int_eq(error.code, EINVAL);
}
END_TEST

static void assert_attributes(ztfs_bytes text, ztfs_bytes expected)
{
    ztfs_buffer map;
    assert_ok(ztfs_attributes_parse(&map, text, &error));
    ck_assert(bytes_equal((ztfs_bytes){map.data, map.size}, expected));
    free(map.data);
}

#define LITERAL(text) ((ztfs_bytes){(const uint8_t *)(text), sizeof(text) - 1})

START_TEST(every_text_encoding_gives_the_same_map)
{
    static const uint16_t units[] = u"\ufeff\r\n{\"\u00e9\U0001f980\":\r\n\r\n1}\r\n";
    ztfs_bytes expected = LITERAL("\xa1\x66\u00e9\U0001f980\x01");
    assert_attributes(LITERAL("\ufeff\r\n{\"\u00e9\U0001f980\":\r\n\r\n1}\r\n"), expected);
    uint8_t text[sizeof units - 2];
    for (size_t big_endian = 0; big_endian < 2; big_endian++) {
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (uint8_t)(units[i / 2] >> 8 * (i % 2 ^ big_endian));
        assert_attributes((ztfs_bytes){text, sizeof text}, expected);
        assert_attributes((ztfs_bytes){text + 2, sizeof text - 2}, expected);
    }
    ztfs_buffer map;
    assert_fails(ztfs_attributes_parse(&map, LITERAL("\xff\xfe\x3d\xd8{\0"), &error), "UTF-16");
    assert_fails(ztfs_attributes_parse(&map, LITERAL("\xff\xfe{"), &error), "UTF-16");
}
END_TEST

START_TEST(attributes_become_deterministic)
{
    ztfs_bytes expected = LITERAL("\xa2\x61z\x85\xf9\x3e\0\x20\xf5\xf6\x42\0\xff\x62yy\xa0");
    assert_attributes(LITERAL("{\"yy\": {}, \"z\": [1.5, -1, true, null, {\"$bytes\": \"00ff\"}]}"),
                      expected);
    assert_attributes(
        LITERAL("\xbf\x62yy\xa0\x61z\x9f\xfa\x3f\xc0\0\0\x38\0\xf5\xf6\x42\0\xff\xff\xff"),
        expected);
}
END_TEST

/* `levels` arrays around a zero, between two texts. */
static ztfs_bytes nest(struct buffer *out, const char *before, size_t levels, const char *after)
{
    out->size = 0;
    buffer_printf(out, "%s", before);
    for (size_t i = 0; i <= 2 * levels; i++)
        buffer_printf(out, "%c", i < levels ? '[' : i == levels ? '0' : ']');
    buffer_printf(out, "%s", after);
    return buffer_bytes(out);
}

START_TEST(nesting_is_counted_from_the_root_of_the_manifest)
{
    AUTO_BUFFER struct buffer text = {0};
    ztfs_buffer map;
    assert_ok(ztfs_attributes_parse(&map, nest(&text, "{\"a\":", 30, "}"), &error));
    free(map.data);
    assert_fails(ztfs_attributes_parse(&map, nest(&text, "{\"a\":", 31, "}"), &error), "nesting");
    assert_fails(ztfs_attributes_parse(&map, nest(&text, "{\"a\":", 999, "}"), &error), "nesting");
    const char *start = "{'dtype': 'u8', 'shape': [], 'attributes': {'a':";
    assert_ok(parse((const char *)nest(&text, start, 28, "}}").data));
    assert_fails(parse((const char *)nest(&text, start, 29, "}}").data), "nesting");
}
END_TEST

START_TEST(json_is_limited_in_size)
{
    size_t size = 16 * MIB;
    AUTO_FREE uint8_t *text = malloc(size + 1);
    memset(text, '\n', size + 1);
    text[0] = '{';
    text[size - 1] = '}';
    assert_attributes((ztfs_bytes){text, size}, LITERAL("\xa0"));
    ztfs_buffer map;
    assert_fails(ztfs_attributes_parse(&map, (ztfs_bytes){text, size + 1}, &error), "16 MiB");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_short_sidecar_gets_the_defaults);
    tcase_add_test(tests, wishes_are_recorded);
    tcase_add_loop_test(tests, types_are_known_by_their_usual_names, 0, COUNT_OF(spellings));
    tcase_add_test(tests, gguf_blocks_need_only_their_layout);
    tcase_add_test(tests, sizes_of_parts_are_derived_where_the_layout_allows);
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_test(tests, every_text_encoding_gives_the_same_map);
    tcase_add_test(tests, attributes_become_deterministic);
    tcase_add_test(tests, nesting_is_counted_from_the_root_of_the_manifest);
    tcase_add_test(tests, json_is_limited_in_size);
}
