#include "channel.h"

#include <string.h>
#include <unistd.h>

bool channel_send(int channel, const struct message *message)
{
    return send_with_fds(channel, message, sizeof *message, message->fds, message->fd_count);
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
