/* systemd's notification protocol. Without $NOTIFY_SOCKET all of it does nothing. */
#pragma once

#include <stdint.h>

struct notifier {
    int fd;
    int64_t watchdog_ms, watchdog_due; /* the first is 0 without a watchdog */
    char status[256];
};

/* Takes systemd's variables out of the environment, so that commands do not inherit them. */
void notify_open(struct notifier *notifier);
void notify(const struct notifier *notifier, const char *message);
/* Sends the text unless it is the last one sent. */
void notify_status(struct notifier *notifier, const char *text);
