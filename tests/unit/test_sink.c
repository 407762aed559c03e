#include "unit.h"
#include "write/sink.h"

#include <fcntl.h>

enum { SIZE = 200000, CLONED = 40 * 4096 };

/* As after a write that the disk lost: the clone has other bytes than the page cache had. */
START_TEST(a_clone_with_a_wrong_byte_is_written_over)
{
    static const size_t wrong[] = {0, 32767, 32768, CLONED - 1};
    static uint8_t wanted[SIZE], found[SIZE];
    memset(wanted, 'w', SIZE);
    memset(found, 'w', CLONED);
    found[wrong[_i]] = 0;
    write_file("clone", found, CLONED);

    ztfs_error error;
    struct sink sink = {open("clone", O_RDWR), "clone", .cloned = CLONED};
    ck_assert_int_eq(sink_write(&sink, (ztfs_bytes){wanted, SIZE}, &error), 0);
    ck_assert_int_eq(pread_all(sink.fd, found, SIZE, 0), 0);
    ck_assert_mem_eq(found, wanted, SIZE);
    close(sink.fd);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_clone_with_a_wrong_byte_is_written_over, 0, 4);
}
