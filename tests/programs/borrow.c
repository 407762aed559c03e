/*
 * ztfs-borrow SOURCE OPTIONS NAME borrows all of a tensor. After a line of input it writes the
 * bytes and releases them, and after another it ends. It writes a newline before it waits for
 * either.
 */
#include "ztfs.h"

#include <stdio.h>
#include <stdlib.h>

static void await_line(void)
{
    putchar('\n');
    fflush(stdout);
    getchar();
}

int main(int argc, char **argv)
{
    ztfs_model *model;
    ztfs_error error;
    const void *bytes;
    if (argc != 4 || ztfs_open(&model, argv[1], &(ztfs_options){.text = argv[2]}, &error))
        abort();
    const ztfs_part *part = ztfs_find(model, argv[3])->parts;
    if (ztfs_borrow(part, &bytes, 0, part->nbytes, &error) || !bytes)
        abort();
    await_line();
    fwrite(bytes, 1, part->nbytes, stdout);
    ztfs_release(part, 0, part->nbytes);
    await_line();
    ztfs_close(model);
    return EXIT_SUCCESS;
}
