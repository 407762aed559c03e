/* Finds the command on the line, parses its arguments and runs it. */
#include "cli.h"
#include "hint.h"
#include "options.h"
#include "util.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef ZTFS_WITH_FUSE
static int run_without_fuse(struct fs_options *options, char **operands, int count)
{
    (void)options;
    (void)operands;
    (void)count;
    cli_warn("mounting was left out of this build; build it again without FUSE=0");
    return EXIT_FAILURE;
}

#define LEFT_OUT(word, operands)                                                                   \
    {                                                                                              \
        .name = (word), .usage = (operands), .summary = "left out of this build",                  \
        .max_operands = 2, .scope = SCOPE_MOUNT, .run = run_without_fuse                           \
    }

const struct command mount_command = LEFT_OUT("mount", "SOURCE MOUNTPOINT");
const struct command umount_command = LEFT_OUT("umount", "MOUNTPOINT");
const struct command status_command = LEFT_OUT("status", "[MOUNTPOINT]");
#endif

static const struct command *const commands[] = {&mount_command,
                                                 &umount_command,
                                                 &status_command,
                                                 &ls_command,
                                                 &meta_command,
                                                 &cat_command,
                                                 &verify_command,
                                                 &convert_command,
                                                 &remove_command,
                                                 &set_command,
                                                 &diff_command,
                                                 &delta_command,
                                                 &id_command,
                                                 &log_command,
                                                 &undo_command,
                                                 &compact_command,
                                                 &repair_command,
                                                 &cache_command,
                                                 NULL};

enum { OPERAND = 1, FLAGS_MAX = 32, CONTINUE = -1 };

/* A command line, taken apart. The arrays have room for every argument. */
struct line {
    const struct command *command;
    bool named; /* false in `ztfs SOURCE MOUNTPOINT` */
    bool sloppy;
    struct option flags[FLAGS_MAX];
    char **operands;
    int operand_count;
    const char **lists; /* the values of -o */
    int list_count;
    struct fs_options options;
};

static void print_options(void)
{
    AUTO_FREE char *text = options_help();
    printf("\n%s", text ? text : "");
}

static int print_overview(void)
{
    puts("Usage: ztfs [-f] [-o OPT,...] SOURCE MOUNTPOINT\n"
         "       ztfs COMMAND [ARGUMENT...]\n\n"
         "Convert, merge, quantize and edit models, or mount the result without writing it.\n"
         "SOURCE is a model's file or folder, one of its shards, or a URL: https://HOST/PATH,\n"
         "s3://BUCKET/KEY or hf://ORG/NAME[@REVISION][/PATH].\n\n"
         "  $ ztfs convert -o lora=my-adapter,quant=q4_k_m base/ tuned.gguf\n"
         "  $ ztfs -o lora=my-adapter,view=source base/ merged\n\n"
         "Commands:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-9s %s\n", (*command)->name, (*command)->summary);
    print_options();
    puts("\n`ztfs COMMAND --help` explains a command, and `ztfs --version` lists the formats.\n"
         "With -q, any command prints no notes. It still tells of errors and skipped entries.\n"
         "The exit status is 0 on success, 1 on failure or difference, and 2 on wrong usage.");
    return EXIT_SUCCESS;
}

static int print_help(const struct command *command)
{
    printf("Usage: ztfs %s %s\n\n%s\n", command->name, command->usage, command->summary);
    if (command->help)
        printf("\n%s%s", command->help, strchr(command->help, '\0')[-1] == '\n' ? "" : "\n");
    if (command == &mount_command)
        print_options();
    else if (command->scope >= SCOPE_SOURCE)
        puts("\nIt takes the -o options that `ztfs --help` lists.");
    return EXIT_SUCCESS;
}

static int print_version(void)
{
    char libraries[512];
    ztfs_library_versions(libraries, sizeof libraries);
    printf("ztfs %s\nformats:", ZTFS_VERSION);
    for (const char *const *format = ztfs_formats(); *format; format++)
        printf(" %s", *format);
    printf("\nlibraries: %s", libraries);
#ifdef ZTFS_WITH_FUSE
    printf(", libfuse %s", fs_fuse_version());
#endif
    putchar('\n');
    return EXIT_SUCCESS;
}

static const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp(name, (*command)->name) != 0)
        command++;
    return *command;
}

/* What can be told of a line before its command, and so its flags, are known. */
struct first_words {
    const char *words[2]; /* the first arguments that are neither flags nor values of -o */
    int word_count;
    bool creates; /* -o may say that the source need not exist */
};

static struct first_words first_words_of(int argc, char **argv)
{
    struct first_words first = {0};
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        const char *letters = argv[i] + 1;
        if (argv[i][0] != '-') {
            if (first.word_count < 2)
                first.words[first.word_count] = argv[i];
            first.word_count++;
        } else if (*(letters += strspn(letters, "fqsnv")) == 'o') {
            const char *list = letters[1] ? letters + 1 : argv[++i];
            first.creates |= list && strstr(list, "create");
        }
    }
    return first;
}

static struct hint command_hint(const char *word)
{
    struct hint hint = {.typed = word};
    for (const struct command *const *command = commands; *command; command++)
        hint_consider(&hint, (*command)->name);
    return hint;
}

static int unknown_command(const char *word)
{
    struct hint hint = command_hint(word);
    return cli_usage("unknown command '%s'; %s", word,
                     hint_text(&hint, "", "`ztfs --help` lists the commands"));
}

/* A bare word that names no file is a mistyped command, unless the line reads well as a mount. */
static bool is_mistyped_command(const struct first_words *first)
{
    const char *word = first->words[0];
    struct stat status;
    if (!*word || strpbrk(word, "/.") || first->creates || lstat(word, &status) == 0)
        return false;
    return command_hint(word).best || first->word_count != 2 ||
           (stat(first->words[1], &status) == 0 && S_ISREG(status.st_mode));
}

static void gather_flags(struct line *line)
{
    struct option *next = line->flags;
    *next++ = (struct option){"help", no_argument, NULL, 'h'};
    *next++ = (struct option){"quiet", no_argument, NULL, 'q'};
    *next++ = (struct option){"version", no_argument, NULL, 'V'};
    if (line->command == &mount_command)
        *next++ = (struct option){"foreground", no_argument, NULL, 'f'};
    for (const struct option *flag = line->command->flags;
         flag && flag->name && next < &line->flags[FLAGS_MAX - 1]; flag++)
        *next++ = *flag;
}

static int unknown_flag(const struct line *line, const char *argument)
{
    char see_help[64];
    snprintf(see_help, sizeof see_help, "see `ztfs %s --help`", line->command->name);
    struct hint hint = {.typed = argument + strspn(argument, "-")};
    for (const struct option *flag = line->flags; flag->name; flag++) {
        if (flag->val == optopt && argument[1] == '-')
            return cli_usage("option '--%s' takes no value", flag->name);
        hint_consider(&hint, flag->name);
    }
    return cli_usage("unknown option '%s'; %s", argument, hint_text(&hint, "--", see_help));
}

static int out_of_memory(void)
{
    cli_warn("out of memory");
    return EXIT_FAILURE;
}

/* Returns CONTINUE, or the exit status. */
static int take_argument(struct line *line, int flag, const char *argument)
{
    switch (flag) {
    case OPERAND:
        line->operands[line->operand_count++] = optarg;
        return CONTINUE;
    case 'o':
        line->lists[line->list_count++] = optarg;
        return CONTINUE;
    case 'f':
        line->options.foreground = true;
        return CONTINUE;
    case 'q':
        cli_be_quiet();
        return CONTINUE;
    case 's':
        line->sloppy = true;
        return CONTINUE;
    case 'n': /* mount(8) passes these two to its helpers */
    case 'v':
        return CONTINUE;
    case 'h':
        return line->named ? print_help(line->command) : print_overview();
    case 'V':
        return print_version();
    case ':':
        return cli_usage("option '%s' needs a value", argument);
    case '?':
        return unknown_flag(line, argument);
    default: {
        int status = line->command->take_flag(flag, optarg);
        return status ? status : CONTINUE;
    }
    }
}

static int parse_and_run(struct line *line, int argc, char **argv)
{
    const struct command *command = line->command;
    char letters[32];
    snprintf(letters, sizeof letters, "-:hqVo:%s%s", command == &mount_command ? "fsnv" : "",
             command->letters ? command->letters : "");
    gather_flags(line);
    for (;;) {
        const char *argument = optind < argc ? argv[optind] : "";
        if (argument[0] == '-' && isdigit((unsigned char)argument[1])) {
            line->operands[line->operand_count++] = argv[optind++]; /* a negative number */
            continue;
        }
        int flag = getopt_long(argc, argv, letters, line->flags, NULL);
        if (flag == -1)
            break;
        int status = take_argument(line, flag, argument);
        if (status != CONTINUE)
            return status;
    }
    while (optind < argc)
        line->operands[line->operand_count++] = argv[optind++];

    for (int i = 0; i < line->list_count; i++) {
        int status = cli_options(&line->options, line->lists[i], command->scope, line->sloppy);
        if (status)
            return status;
    }
    line->options.arguments = argv;

    int count = line->operand_count - line->named;
    if (count < command->min_operands || count > command->max_operands)
        return cli_usage("too %s arguments; usage: ztfs %s %s%s",
                         count < command->min_operands ? "few" : "many", command->name,
                         command->usage, line->named ? "" : " (or see `ztfs --help`)");
    return command->run(&line->options, line->operands + line->named, count);
}

static int dispatch(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "help") == 0) {
        if (argc == 2)
            return print_overview();
        return find_command(argv[2]) ? print_help(find_command(argv[2])) : unknown_command(argv[2]);
    }
    struct first_words first = first_words_of(argc, argv);
    const char *word = first.words[0];
    const struct command *command = word ? find_command(word) : NULL;
    if (word && !command && is_mistyped_command(&first))
        return unknown_command(word);

    struct line line = {
        .command = command ? command : &mount_command,
        .named = command != NULL,
        .operands = calloc(argc + 1, sizeof(char *)),
        .lists = calloc(argc + 1, sizeof(char *)),
        .options = options_default(),
    };
    int status = line.operands && line.lists ? parse_and_run(&line, argc, argv) : out_of_memory();
    options_release(&line.options.model);
    free(line.lists);
    free(line.operands);
    return status;
}

/* A model holds a descriptor for each shard, and staging one for each open file. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Keeps files off descriptors 0 to 2, where a message would land in a model. Writes still fail. */
static bool occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (!occupy_standard_descriptors())
        return EXIT_FAILURE;
    ztfs_catch_sigbus();
    raise_descriptor_limit();

    int status = dispatch(argc, argv);
    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        /* A command that failed has said why, unless this flush is the first write to fail. */
        if (status == EXIT_SUCCESS || errno)
            cli_warn("standard output: %s", errno ? strerror(errno) : "a write failed");
        return EXIT_FAILURE;
    }
    return status;
}
