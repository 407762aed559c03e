/* The hash table, against an array that says what it should hold. */
#include "table.h"
#include "unit.h"

#include <stdio.h>

#define ENTRIES 3000

static struct entry {
    struct table_link link;
    char name[40];
    bool present;
} entries[ENTRIES];

/* Many keys share their number, and many their name. */
static struct table_key key_of(size_t i, char name[40])
{
    snprintf(name, 40, "%.*s%zu", (int)(i / 7 % 16), "model.layers.mlp", i / 7);
    return (struct table_key){i % 7, bytes_of(name)};
}

static void release(void *entry)
{
    ck_assert(((struct entry *)entry)->present);
    ((struct entry *)entry)->present = false;
}

START_TEST(finds_what_was_added_and_not_removed)
{
    struct table table = {0};
    size_t count = 0;
    for (int step = 0; step < 10 * ENTRIES; step++) {
        size_t i = random_below(ENTRIES);
        struct entry *entry = &entries[i];
        char name[40];
        ck_assert_ptr_eq(table_find(&table, key_of(i, name)), entry->present ? entry : NULL);
        if (entry->present)
            table_remove(&table, &entry->link);
        else
            table_add(&table, &entry->link, key_of(i, entry->name), entry);
        count = entry->present ? count - 1 : count + 1;
        entry->present = !entry->present;
    }
    ck_assert_uint_eq(table.count, count);
    ck_assert_uint_ge(table.mask, count);
    table_clear(&table, release);
    for (size_t i = 0; i < ENTRIES; i++)
        ck_assert(!entries[i].present);
    ck_assert_ptr_null(table_find(&table, key_of_number(0)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, finds_what_was_added_and_not_removed);
}
