#include "channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MESSAGE_FDS * sizeof(int))];
};

bool channel_send(int channel, const struct message *message)
{
    union control control = {.bytes = {0}};
    struct iovec body = {(void *)message, sizeof *message};
    struct msghdr header = {.msg_iov = &body, .msg_iovlen = 1};
    if (message->fd_count > 0) {
        size_t size = message->fd_count * sizeof(int);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(size);
        memcpy(CMSG_DATA(&control.header), message->fds, size);
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &header, MSG_NOSIGNAL)) == sizeof *message;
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

bool channel_receive(int channel, struct message *message)
{
    int fds[MESSAGE_FDS] = {-1, -1, -1};
    int fd_count;
    int received = receive_with_fds(channel, message, sizeof *message, fds, &fd_count);
    message->fd_count = fd_count;
    memcpy(message->fds, fds, sizeof fds);
    message->error.message[sizeof message->error.message - 1] = '\0';
    if (received != sizeof *message)
        message_close_fds(message);
    return received == sizeof *message;
}

void message_close_fds(struct message *message)
{
    while (message->fd_count > 0)
        close(message->fds[--message->fd_count]);
}
