/*
 * Tells the kernel to forget what it has cached, from a thread of its own: the kernel takes locks
 * for that which the sender of a request may hold. Any thread may call these.
 */
#pragma once

#include <fuse_lowlevel.h>

struct notifier;

/* NULL without memory or a thread. */
struct notifier *notifier_start(struct fuse_session *session);

/* Ends the thread; nothing is sent after it returns. Both take NULL, and freeing stops too. */
void notifier_stop(struct notifier *notifier);
void notifier_free(struct notifier *notifier);

void notifier_forget_entry(struct notifier *notifier, fuse_ino_t directory, const char *name);

/* Attributes, and the pages of a file or the listing of a directory. */
void notifier_forget_content(struct notifier *notifier, fuse_ino_t id);

/* Returns when all that was queued is done, or when the kernel has stalled on some of it. */
void notifier_wait(struct notifier *notifier);
