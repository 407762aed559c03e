/*
 * The walk from the root group. Groups and links form a graph, not a tree: an object is listed
 * under every path that leads to it, except through a link to a group that the path is inside.
 */
#include "lister.h"
#include "table.h"

/* Models nest about ten deep. This bounds the stack. */
#define MAX_DEPTH 256

/*
 * Forty groups that each link twice to the next hold a million million paths. So links may be met
 * again only this often, and so many times more for each link of the file.
 */
#define MAX_REPEATS 100000
#define MAX_REPEATS_PER_LINK 16

struct hdf5_object {
    struct table_link in_table;
    H5O_type_t type;
    uint32_t number; /* of a dataset's record */
    bool known;      /* a dataset is described, or a group has been walked once */
    bool entered;    /* the walk is inside this group */
};

struct group_walk {
    struct table objects; /* by address */
    struct buffer path;
    unsigned depth;
    bool repeating;
    uint64_t links, repeats;
    uint32_t records;
};

static const char *path_of(const struct group_walk *walk)
{
    return (const char *)walk->path.data;
}

static void list_name(const struct group_walk *walk, uint32_t number)
{
    AUTO_BUFFER struct buffer record = {0};
    buffer_put_le(&record, RECORD_NAME, 1);
    buffer_put_le(&record, number, 4);
    put_blob(&record, buffer_bytes(&walk->path));
    output_record(&record);
}

/* Sizes that overflow are no feature that ztfs lacks: the file is malformed. */
static uint32_t list_unreadable(struct group_walk *walk, const char *why)
{
    if (strstr(why, "overflow"))
        refuse("'%.200s': %s", path_of(walk), why);
    AUTO_BUFFER struct buffer record = {0};
    buffer_put_le(&record, RECORD_UNREADABLE, 1);
    put_blob(&record, bytes_of(why));
    output_record(&record);
    return walk->records++;
}

static void skip(struct group_walk *walk, const char *why)
{
    list_name(walk, list_unreadable(walk, why));
}

static uint32_t list_dataset(struct group_walk *walk, hid_t id)
{
    AUTO_BUFFER struct buffer record = {0};
    const char *problem = put_dataset(&record, id, path_of(walk));
    if (problem)
        return list_unreadable(walk, problem);
    output_record(&record);
    return walk->records++;
}

/* What the walk knows of an open object, or NULL if libhdf5 fails. */
static struct hdf5_object *recall(struct group_walk *walk, hid_t id)
{
    haddr_t address;
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info;
    if (H5Oget_info3(id, &info, H5O_INFO_BASIC) < 0 ||
        H5VLnative_token_to_addr(id, info.token, &address) < 0)
        return NULL;
#else
    H5O_info_t info;
    if (H5Oget_info2(id, &info, H5O_INFO_BASIC) < 0)
        return NULL;
    address = info.addr;
#endif
    struct hdf5_object *object = table_find(&walk->objects, key_of_number(address));
    if (object)
        return object;
    if (!(object = calloc(1, sizeof *object)))
        refuse("out of memory while listing its datasets");
    object->type = info.type;
    table_add(&walk->objects, &object->in_table, key_of_number(address), object);
    return object;
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context);

/* A group that fails halfway has names that cannot even be reported, so the file is refused. */
static void walk_group(struct group_walk *walk, hid_t id, struct hdf5_object *group)
{
    if (group->entered)
        return;
    if (walk->depth > MAX_DEPTH)
        refuse("groups are nested deeper than the limit of %d", MAX_DEPTH);
    bool was_repeating = walk->repeating;
    walk->repeating = group->known;
    group->known = group->entered = true;
    walk->depth++;
    if (H5Literate(id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_link, walk) < 0)
        refuse("group '/%.200s': %s", path_of(walk), library_failure());
    walk->depth--;
    group->entered = false;
    walk->repeating = was_repeating;
}

static void follow_link(struct group_walk *walk, hid_t group, const char *name, bool soft)
{
    if (soft && H5Oexists_by_name(group, name, H5P_DEFAULT) <= 0) {
        skip(walk, "a dangling soft link");
        return;
    }
    AUTO_ID hid_t id = H5Oopen(group, name, H5P_DEFAULT);
    struct hdf5_object *object = id < 0 ? NULL : recall(walk, id);
    if (!object) {
        skip(walk, library_failure());
    } else if (object->type == H5O_TYPE_GROUP) {
        walk_group(walk, id, object);
    } else if (object->type == H5O_TYPE_DATASET) {
        if (!object->known)
            object->number = list_dataset(walk, id);
        object->known = true;
        list_name(walk, object->number);
    }
}

static void count_link(struct group_walk *walk)
{
    report_progress();
    if (!walk->repeating)
        walk->links++;
    else if (++walk->repeats > MAX_REPEATS + MAX_REPEATS_PER_LINK * walk->links)
        refuse("links between its groups expand past the limit of %" PRIu64 " repeated names",
               walk->repeats - 1);
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    struct group_walk *walk = context;
    size_t parent = walk->path.size;
    count_link(walk);
    buffer_printf(&walk->path, "%s%s", parent > 0 ? "/" : "", name);
    if (walk->path.failed)
        refuse("out of memory while listing its datasets");

    if (strchr(name, '/') || strcmp(name, ".") == 0)
        skip(walk, "damaged: libhdf5 would take the link's name for a path");
    else if (link->type == H5L_TYPE_HARD || link->type == H5L_TYPE_SOFT)
        follow_link(walk, group, name, link->type == H5L_TYPE_SOFT);
    else
        skip(walk, "an external link, which is not followed");

    walk->path.size = parent;
    walk->path.data[parent] = '\0';
    return H5_ITER_CONT;
}

void list_file(hid_t file)
{
    struct group_walk walk = {0};
    buffer_printf(&walk.path, "%s", "");
    AUTO_ID hid_t id = H5Gopen2(file, "/", H5P_DEFAULT);
    struct hdf5_object *root = id < 0 ? NULL : recall(&walk, id);
    if (!root || walk.path.failed)
        refuse("%s", library_failure());

    AUTO_BUFFER struct buffer record = {0};
    buffer_put_le(&record, RECORD_ATTRIBUTES, 1);
    put_attributes(&record, id);
    output_record(&record);
    walk_group(&walk, id, root);
    table_clear(&walk.objects, free);
    buffer_free(&walk.path);
}
