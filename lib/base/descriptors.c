#include "descriptors.h"

#include "system.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MESSAGE_FDS * sizeof(int))];
};

bool send_with_fds(int socket, const void *bytes, size_t size, const int *fds, int fd_count)
{
    union control control = {.bytes = {0}};
    struct iovec body = {(void *)bytes, size};
    struct msghdr header = {.msg_iov = &body, .msg_iovlen = 1};
    if (fd_count > 0) {
        size_t fds_size = fd_count * sizeof(int);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(fds_size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(fds_size);
        memcpy(CMSG_DATA(&control.header), fds, fds_size);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) == (ssize_t)size;
}

int receive_with_fds(int socket, void *out, size_t size, int fds[MESSAGE_FDS], int *fd_count)
{
    union control control = {.bytes = {0}};
    struct iovec body = {out, size};
    struct msghdr header = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = CMSG_LEN(MESSAGE_FDS * sizeof(int))};
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
    *fd_count = 0;
    if (received >= 0 && CMSG_FIRSTHDR(&header) && control.header.cmsg_type == SCM_RIGHTS) {
        *fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds, CMSG_DATA(&control.header), *fd_count * sizeof(int));
    }
    return received;
}
