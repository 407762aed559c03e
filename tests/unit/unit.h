/* What every Check suite shares. Each test_*.c is one program that defines add_tests(). */
#pragma once

#include "util.h"

/* Check has a `fail` of its own, which the library's headers must not get. */
#pragma push_macro("fail")
#undef fail
#include <check.h>
#pragma pop_macro("fail")

void add_tests(TCase *tests);

/* These use a variable named `error`. */
#define assert_ok(call) ck_assert_msg((call) == 0, "%s: %s", #call, error.message)
#define assert_fails(call, words)                                                                  \
    do {                                                                                           \
        ck_assert_msg((call) == -1, "%s succeeded", #call);                                        \
        ck_assert_msg(strstr(error.message, words), "'%s' lacks '%s'", error.message, words);      \
    } while (0)

/* Each test starts in an empty directory of its own, which is removed afterwards. */
void write_file(const char *path, const void *bytes, size_t size);

/* The same sequence in every run, unless ZTFS_SEED says otherwise. */
uint64_t random_next(void);
uint64_t random_below(uint64_t bound);
void random_fill(void *out, size_t size);
