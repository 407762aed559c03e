#include "progress.h"

#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 0.25 /* quicker work shows nothing */
#define REDRAW_SECONDS 0.1

enum { DEFAULT_COLUMNS = 80, MIN_BAR = 5, MAX_BAR = 40 };

static struct {
    const char *label;
    double started, next_draw;
    bool drawn;
} bar;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* One less than there are, since a full line would wrap on some terminals. */
static int usable_columns(void)
{
    struct winsize size;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (known ? size.ws_col : DEFAULT_COLUMNS) - 1;
}

/* A job that was sent to the background leaves the prompt alone. */
static bool in_foreground(void)
{
    pid_t group = tcgetpgrp(STDERR_FILENO);
    return group <= 0 || group == getpgrp();
}

static const char *format_duration(char out[32], double seconds)
{
    unsigned whole = seconds >= 0 && seconds < 100 * 3600 ? (unsigned)(seconds + 0.5) : ~0U;
    if (whole == ~0U)
        snprintf(out, 32, "-:--");
    else if (whole < 3600)
        snprintf(out, 32, "%u:%02u", whole / 60, whole % 60);
    else
        snprintf(out, 32, "%u:%02u:%02u", whole / 3600, whole / 60 % 60, whole % 60);
    return out;
}

static void draw(uint64_t done, uint64_t total, double elapsed)
{
    double fraction = done < total ? (double)done / (double)total : 1;
    char amount[16], rate[16], left[32], figures[96];
    snprintf(figures, sizeof figures, "%3d%% of %s %10s/s  %s left", (int)(100 * fraction),
             cli_format_size(amount, total),
             cli_format_size(rate, (uint64_t)((double)done / elapsed)),
             format_duration(left, done > 0 ? elapsed / fraction - elapsed : -1));

    int columns = usable_columns();
    int width = columns - (int)(strlen(bar.label) + strlen(figures) + strlen(" [] "));
    width = width < MAX_BAR ? width : MAX_BAR;
    if (width < MIN_BAR) {
        fprintf(stderr, "\r%.*s\033[K", columns, figures);
    } else {
        char cells[MAX_BAR];
        memset(cells, ' ', sizeof cells);
        memset(cells, '#', (size_t)(fraction * width));
        fprintf(stderr, "\r%s [%.*s] %s\033[K", bar.label, width, cells, figures);
    }
    bar.drawn = true;
}

static int report(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    double time = now();
    if (time >= bar.next_draw) {
        bar.next_draw = time + REDRAW_SECONDS;
        if (in_foreground())
            draw(done, total, time - bar.started);
    }
    return 0;
}

const ztfs_progress *progress_begin(const char *label)
{
    static const ztfs_progress drawing = {.report = report};
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return NULL;
    bar.label = label;
    bar.started = now();
    bar.next_draw = bar.started + QUIET_SECONDS;
    return &drawing;
}

void progress_of_fetches(void)
{
    ztfs_remote_on_wait(progress_begin("fetching"));
}

void progress_end(void)
{
    ztfs_remote_on_wait(NULL);
    if (bar.drawn)
        fputs("\r\033[K", stderr);
    bar.drawn = false;
}

void progress_erase(void)
{
    bar.drawn = bar.label && now() >= bar.started + QUIET_SECONDS;
    progress_end();
}
