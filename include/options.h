/* What -o can say, parsed. The library, the filesystem and the command share it. Not installed. */
#pragma once

#include "ztfs.h"

#include <sys/types.h>

/* Where a model's files lie: one version of a remote source or, if NULL, the local disk. */
typedef struct ztfs_store ztfs_store;

typedef struct ztfs_remote_options {
    const char *cache_folder; /* $XDG_CACHE_HOME/ztfs by default */
    uint64_t cache_size;      /* its bound in bytes; 64 GiB by default */
    unsigned timeout;         /* seconds for which a request may stall; 15 by default */
    /* A source with the name of one of these is read from that. They must outlive the model. */
    ztfs_store *const *stores;
    size_t store_count;
} ztfs_remote_options;

/* A step as the user gave it, parsed. */
struct planned_step {
    const struct step *step;
    const char *name, *value;
    const char *input;  /* the absolute path or the URL in the value, if the step reads one */
    double number;      /* the number after that, or NAN */
    const void *parsed; /* what the step's `parse` made of the value */
};

struct generation_choice {
    bool is_given;
    int64_t number; /* a negative one counts back from the newest */
};

/* How a model is opened. Zero means the default. */
struct open_options {
    uint64_t cache_size;
    ztfs_verify_mode verify;
    ztfs_view view;
    bool strict;         /* refuse to reinterpret bytes, or to skip a tensor in a view */
    bool constants;      /* also show what ONNX and PyTorch do not count as weights */
    bool no_config;      /* take the tensors alone */
    bool no_overlay;     /* ignore the overlay; with this, only an in-place append can commit */
    bool as_stored;      /* ztfs_dequantize() is to change nothing */
    const char *overlay; /* the overlay's path, instead of ENTRY.overlay.zt */
    struct generation_choice at;
    const char *formats; /* the parsers allowed, as in "zt:safetensors" */
    ztfs_remote_options remote;

    /* The plan, which applies from first to last. A model with one takes no commits. */
    struct planned_step *steps;
    size_t step_count;

    /* For a confined process: stand-ins for ztfs_run_lister() and ztfs_copy_access(). */
    int (*run_lister)(void *context, int source, int listing, ztfs_error *error);
    int (*copy_access)(void *context, int to, int from, bool replaces, ztfs_error *error);
    void *lister_context;

    struct shared_arena *memory; /* holds what was parsed; each model is one of its owners */
};

enum evict_mode { EVICT_MAP, EVICT_ALL, EVICT_NONE };

/* Those, and what only a mount takes. */
struct fs_options {
    struct open_options model;
    enum evict_mode evict;
    uint64_t read_ahead; /* by the kernel, in the mount's files */
    uint64_t prefetch;   /* bytes read ahead at open; 0 for none */
    unsigned idle;       /* seconds after which an unused one of many models is closed */
    bool read_only;
    bool edit; /* a view has a staging/ too, and what the source could not hold is refused */
    bool all;  /* every model of a folder, and not only those that its loader needs */
    bool create;
    bool direct_io;
    bool links;       /* a view's unchanged files are symbolic links */
    bool passthrough; /* the kernel reads a view's files by itself, where it can */
    bool allow_other;
    bool auto_unmount; /* have fusermount3 unmount even if the supervisor is killed */
    bool no_exec;
    uid_t uid;      /* the owner shown, or -1 for the default */
    gid_t gid;      /* likewise */
    unsigned umask; /* permission bits to withhold */

    /* The rest comes from the mount command, and not from -o. */
    const char *source;
    ztfs_store *store; /* where that lies; a mount sets it */
    const char *mountpoint;
    char **arguments; /* the program's, or NULL; a mount wipes the secrets of URLs from them */
    bool foreground;
    bool mirror; /* the source is shown as a folder of many models */
    /* Optional. Runs in the server once the mount is made, while stderr is still the caller's. */
    void (*announce)(const ztfs_model *model);
};

/* Which options a command takes. Each scope includes the ones before it. */
enum option_scope {
    SCOPE_NONE = -2,
    SCOPE_CACHE,
    SCOPE_SOURCE, /* zero, since most commands read a source, as ztfs_open() does */
    SCOPE_CONVERT,
    SCOPE_MOUNT,
};

struct fs_options options_default(void);

/*
 * Applies a comma-separated list, in which a backslash protects a comma or a backslash. `sloppy`
 * ignores unknown options. Whether or not it fails, end with options_release().
 */
int options_parse(struct fs_options *options, const char *list, enum option_scope scope,
                  bool sloppy, ztfs_error *error);

/* The same for a program's ztfs_options, which may be NULL. */
int options_from_public(struct open_options *out, const ztfs_options *given, ztfs_error *error);

/* Appends one step to the plan. */
int options_add_step(struct open_options *options, const char *name, const char *value,
                     ztfs_error *error);

void options_release(struct open_options *options);
#define AUTO_OPTIONS __attribute__((cleanup(options_release)))

/* The values of view=, by ztfs_view, and then NULL. */
extern const char *const view_names[];

/* Describes every step and option, a line each. The text is from malloc, or NULL. */
char *options_help(void);
