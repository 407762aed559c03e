/* What of lib/source/ no command shows directly. */
#include "unit.h"

#include "model/ggml_types.h"

#include <fcntl.h>

#define LITERAL(text) ((ztfs_bytes){(const uint8_t *)(text), sizeof(text) - 1})

static ztfs_error error;

static int open_holding(ztfs_bytes content)
{
    write_file("file", content.data, content.size);
    return open("file", O_RDONLY | O_CLOEXEC);
}

START_TEST(a_file_is_recognized_when_name_and_content_agree)
{
    const struct {
        const char *name;
        ztfs_bytes content;
        const char *format;
    } cases[] = {
        {"a/w.NPY", LITERAL("\x93NUMPY"), "numpy"},
        {"w.gguf", LITERAL("GGUF"), "gguf"},
        {"w.safetensors", LITERAL("\2\0\0\0\0\0\0\0{}"), "safetensors"},
        {"w.bin", LITERAL("\2\0\0\0\0\0\0\0{}"), NULL},
        {"w.bin", LITERAL("\x80\2 raw bytes"), NULL},
        {"a.gguf/w", LITERAL("GGUF"), NULL},
        {"w.gguf", LITERAL(""), NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_CLOSE int fd = open_holding(cases[i].content);
        ck_assert_pstr_eq(ztfs_recognize(fd, cases[i].name), cases[i].format);
    }
}
END_TEST

START_TEST(a_lone_file_that_needs_siblings_is_refused)
{
    const ztfs_bytes contents[] = {
        LITERAL("{\"weight_map\": {\"w\": \"file\"}}"),
        LITERAL("GGUF\3\0\0\0"
                "\0\0\0\0\0\0\0\0"
                "\1\0\0\0\0\0\0\0"
                "\13\0\0\0\0\0\0\0split.count\0\0\0\0\2"),
    };
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        AUTO_CLOSE int fd = open_holding(contents[i]);
        ztfs_model *model;
        assert_fails(ztfs_open_fd(&model, fd, "m-00001-of-00002.gguf", NULL, &error),
                     "needs sibling files");
    }
}
END_TEST

START_TEST(each_ggml_type_is_found_by_id_name_and_layout)
{
    size_t count = 0;
    for (uint32_t id = 0; id < 256; id++) {
        const struct ggml_type *type = ggml_type_by_id(id);
        if (!type)
            continue;
        count++;
        ck_assert_ptr_eq(ggml_type_by_name(bytes_of(type->name)), type);
        ck_assert(!type->layout || ggml_type_by_layout(type->layout) == type);
    }
    ck_assert_uint_eq(count, 35);
    ck_assert_ptr_null(ggml_type_by_name(bytes_of("q4")));
    ck_assert_ptr_null(ggml_type_by_layout("gguf.q4_k/2"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_file_is_recognized_when_name_and_content_agree);
    tcase_add_test(tests, a_lone_file_that_needs_siblings_is_refused);
    tcase_add_test(tests, each_ggml_type_is_found_by_id_name_and_layout);
}
