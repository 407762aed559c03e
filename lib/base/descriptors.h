/* Passing descriptors with the messages of a Unix socket. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MESSAGE_FDS = 3 };

/* False once the other side has gone. The sender keeps its descriptors. */
bool send_with_fds(int socket, const void *bytes, size_t size, const int *fds, int fd_count);

/* Like recv(), with the descriptors that came along, which are close-on-exec. */
int receive_with_fds(int socket, void *out, size_t size, int fds[MESSAGE_FDS], int *fd_count);
