/*
 * An ONNX file is one protobuf message, with no magic and no index. A message is a run of fields
 * in any order, each a tag (number << 3 | wire type) and a value; a string or an inner message is
 * preceded by its length. Tensors lie at these field numbers:
 *
 *   Model      7 Graph              20 TrainingInfo, with Graphs at 1 and 2
 *              25 Function, with Nodes at 7
 *   Graph      5 Tensor (an initializer)    15 SparseTensor    1 Node
 *   Node       2 output name    4 operator    7 domain    5 Attribute
 *   Attribute  6 and 11 Graph (the branch of an If, the body of a Loop)    5 a Constant's Tensor
 *
 * protobuf-c copies whatever it decodes, so it gets only the fields in onnx.proto. The messages
 * that hold the weights are walked where they lie.
 */
#include "encoding/cbor.h"
#include "formats/format.h"
#include "onnx.pb-c.h"
#include "tensor.h"
#include "wire.h"

/* Twice what protobuf's own limit on recursion lets ONNX load. This bounds the stack. */
#define MAX_GRAPH_DEPTH 64

#define MAX_KEY_BYTES 1024 /* what .zt allows an attribute */

enum { MODEL_GRAPH = 7, MODEL_TRAINING = 20, MODEL_FUNCTION = 25 };
enum { TRAINING_INITIALIZATION = 1, TRAINING_ALGORITHM = 2 };
enum { FUNCTION_NODE = 7 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_SPARSE_INITIALIZER = 15 };
enum { NODE_OUTPUT = 2, NODE_OPERATOR = 4, NODE_ATTRIBUTE = 5, NODE_DOMAIN = 7 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_GRAPH = 6, ATTRIBUTE_GRAPHS = 11 };

struct onnx_parser {
    ztfs_model *model;
    struct file *file;
    unsigned depth;
    size_t initializers; /* each graph's are counted before they take any memory */
    bool has_graph;
    bool has_constants;
    bool second_pass; /* for constants, which are the weights if there were no initializers */
    ztfs_error *error;
};

typedef int message_visitor(struct onnx_parser *parser, ztfs_bytes message);

static int visit_each(struct onnx_parser *parser, ztfs_bytes message, const char *what,
                      uint32_t number, message_visitor *visit)
{
    struct cursor fields = file_cursor_over(parser->file, message);
    for (ztfs_bytes inner; next_bytes(&fields, number, &inner);)
        if (visit(parser, inner) != 0)
            return -1;
    return check_message(&fields, what, parser->error);
}

/* Empty if there is none. */
static ztfs_bytes first_bytes(const struct file *file, ztfs_bytes message, uint32_t number)
{
    struct cursor fields = file_cursor_over(file, message);
    ztfs_bytes value;
    return next_bytes(&fields, number, &value) ? value : bytes_of("");
}

static ztfs_bytes first_text(const struct file *file, ztfs_bytes message, uint32_t number)
{
    return file_present(file, first_bytes(file, message, number));
}

static message_visitor visit_graph;

static int visit_attribute(struct onnx_parser *parser, ztfs_bytes attribute)
{
    if (visit_each(parser, attribute, "an attribute", ATTRIBUTE_GRAPH, visit_graph) != 0)
        return -1;
    return visit_each(parser, attribute, "an attribute", ATTRIBUTE_GRAPHS, visit_graph);
}

static bool is_constant(const struct file *file, ztfs_bytes node)
{
    ztfs_bytes domain = first_text(file, node, NODE_DOMAIN);
    return bytes_are(first_text(file, node, NODE_OPERATOR), "Constant") &&
           (domain.size == 0 || bytes_are(domain, "ai.onnx"));
}

/* Classical models, such as trees, keep their weights there, and so may a call of a function. */
static int skip_weights_of(struct onnx_parser *parser, ztfs_bytes node)
{
    const struct file *file = parser->file;
    struct cursor fields = file_cursor_over(file, node);
    for (ztfs_bytes attribute; next_bytes(&fields, NODE_ATTRIBUTE, &attribute);) {
        if (first_bytes(file, attribute, ATTRIBUTE_GRAPH).size > 0 ||
            first_bytes(file, attribute, ATTRIBUTE_GRAPHS).size > 0 ||
            !onnx_may_be_weight(parser->model, file, attribute))
            continue;
        AUTO_BUFFER struct buffer name = {0};
        buffer_printf(&name, "%.*s.%.*s", BYTES_ARG(first_text(file, node, NODE_OUTPUT)),
                      BYTES_ARG(first_text(file, attribute, ATTRIBUTE_NAME)));
        if (name.failed)
            return fail_memory(parser->error);
        if (model_skip(parser->model, buffer_bytes(&name), parser->error,
                       "an attribute of a %.*s node",
                       BYTES_ARG(first_text(file, node, NODE_OPERATOR))) != 0)
            return -1;
    }
    return 0;
}

static int visit_node(struct onnx_parser *parser, ztfs_bytes node)
{
    if (visit_each(parser, node, "a node", NODE_ATTRIBUTE, visit_attribute) != 0)
        return -1;
    if (!is_constant(parser->file, node))
        return parser->second_pass || parser->model->as_first_release
                   ? 0
                   : skip_weights_of(parser, node);
    parser->has_constants = true;
    ztfs_bytes attribute = first_bytes(parser->file, node, NODE_ATTRIBUTE);
    ztfs_bytes name = first_text(parser->file, node, NODE_OUTPUT);
    if (parser->model->options.constants)
        return onnx_add_constant(parser->model, parser->file, attribute, name, parser->error);
    if (!parser->second_pass)
        return 0;
    if (parser->initializers == 0 && !parser->model->as_first_release)
        return onnx_add_constant(parser->model, parser->file, attribute, name, parser->error);
    if (!onnx_may_be_weight(parser->model, parser->file, attribute))
        return 0;
    return model_skip(parser->model, name, parser->error, "a Constant node; -o constants shows it");
}

static int visit_initializer(struct onnx_parser *parser, ztfs_bytes tensor)
{
    return onnx_add_tensor(parser->model, parser->file, tensor, NULL, parser->error);
}

static int visit_sparse(struct onnx_parser *parser, ztfs_bytes tensor)
{
    return onnx_skip_sparse(parser->model, parser->file, tensor, parser->error);
}

static int count_initializer(struct onnx_parser *parser, ztfs_bytes tensor)
{
    (void)tensor;
    if (++parser->initializers > ZTFS_MAX_OBJECTS)
        return fail(parser->error, EINVAL, "more than the limit of %d tensors", ZTFS_MAX_OBJECTS);
    return 0;
}

static int visit_initializers(struct onnx_parser *parser, ztfs_bytes graph)
{
    if (visit_each(parser, graph, "a graph", GRAPH_INITIALIZER, count_initializer) != 0 ||
        visit_each(parser, graph, "a graph", GRAPH_INITIALIZER, visit_initializer) != 0)
        return -1;
    return visit_each(parser, graph, "a graph", GRAPH_SPARSE_INITIALIZER, visit_sparse);
}

/* Nodes come last, so that a graph's own initializer keeps a name that a subgraph repeats. */
static int visit_graph(struct onnx_parser *parser, ztfs_bytes graph)
{
    if (parser->depth > MAX_GRAPH_DEPTH)
        return fail(parser->error, EINVAL, "subgraphs are nested deeper than the limit of %d",
                    MAX_GRAPH_DEPTH);
    parser->has_graph = true;
    parser->depth++;
    if ((!parser->second_pass && visit_initializers(parser, graph) != 0) ||
        visit_each(parser, graph, "a graph", GRAPH_NODE, visit_node) != 0)
        return -1;
    parser->depth--;
    return 0;
}

static int visit_function(struct onnx_parser *parser, ztfs_bytes function)
{
    return visit_each(parser, function, "a function", FUNCTION_NODE, visit_node);
}

static int visit_training(struct onnx_parser *parser, ztfs_bytes training)
{
    if (visit_each(parser, training, "training info", TRAINING_INITIALIZATION, visit_graph) != 0)
        return -1;
    return visit_each(parser, training, "training info", TRAINING_ALGORITHM, visit_graph);
}

/* ---- The model's attributes ---------------------------------------------------------------- */

static bool is_key(ztfs_bytes text)
{
    return text.size > 0 && text.size <= MAX_KEY_BYTES && utf8_valid(text) &&
           !memchr(text.data, 0, text.size);
}

static void put_text_entry(struct buffer *map, const char *key, ProtobufCBinaryData text)
{
    if (text.len == 0)
        return;
    cbor_put_string(map, key);
    cbor_put_text(map, bytes_from(text));
}

static void put_number_entry(struct buffer *map, const char *key, int64_t number)
{
    if (number == 0)
        return;
    cbor_put_string(map, key);
    cbor_put_int(map, number);
}

static void put_operator_sets(struct buffer *map, const ZtfsOnnx__Model *description)
{
    if (description->n_opset_import == 0)
        return;
    cbor_put_string(map, "opset_import");
    size_t start = map->size;
    for (size_t i = 0; i < description->n_opset_import; i++) {
        const ZtfsOnnx__OperatorSet *set = description->opset_import[i];
        ztfs_bytes domain = set->domain.len > 0 ? bytes_from(set->domain) : bytes_of("ai.onnx");
        if (!is_key(domain))
            continue;
        cbor_put_text(map, domain);
        cbor_put_int(map, set->version);
    }
    cbor_end_map(map, start);
}

static int add_attributes(ztfs_model *model, const struct file *file, ztfs_bytes message,
                          ztfs_error *error)
{
    AUTO_DESCRIPTION ZtfsOnnx__Model *description =
        decode_description(&ztfs_onnx__model__descriptor, file, message, "the model", error);
    if (!description)
        return -1;
    AUTO_BUFFER struct buffer map = {0};
    put_number_entry(&map, "ir_version", description->ir_version);
    put_number_entry(&map, "model_version", description->model_version);
    put_text_entry(&map, "producer_name", description->producer_name);
    put_text_entry(&map, "producer_version", description->producer_version);
    put_text_entry(&map, "domain", description->domain);
    put_text_entry(&map, "doc_string", description->doc_string);
    put_operator_sets(&map, description);
    for (size_t i = 0; i < description->n_metadata_props; i++) {
        const ZtfsOnnx__Entry *entry = description->metadata_props[i];
        if (!is_key(bytes_from(entry->key)))
            continue;
        cbor_put_text(&map, bytes_from(entry->key));
        cbor_put_text(&map, bytes_from(entry->value));
    }
    cbor_end_map(&map, 0);
    if (map.failed)
        return fail_memory(error);
    return model_merge_attributes(model, buffer_bytes(&map), error);
}

/* Only the outermost message can tell a short file from a damaged one. */
static int check_whole(const struct file *file, ztfs_error *error)
{
    struct cursor fields = file_cursor(file);
    for (struct field field; next_field(&fields, &field);)
        continue;
    return fields.wanted > 0 ? cursor_check(&fields, error)
                             : check_message(&fields, "the model", error);
}

static int visit_model(struct onnx_parser *parser, ztfs_bytes model)
{
    if (visit_each(parser, model, "the model", MODEL_GRAPH, visit_graph) != 0)
        return -1;
    if (!parser->has_graph)
        return fail(parser->error, EINVAL, "it has no graph, so it is truncated or no ONNX model");
    if (visit_each(parser, model, "the model", MODEL_FUNCTION, visit_function) != 0)
        return -1;
    return visit_each(parser, model, "the model", MODEL_TRAINING, visit_training);
}

int onnx_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct onnx_parser parser = {.model = model, .file = file, .error = error};
    struct cursor all = file_cursor(file);
    ztfs_bytes message = cursor_skip(&all, file->size);
    if (check_whole(file, error) != 0 || visit_model(&parser, message) != 0)
        return -1;
    parser.second_pass = parser.has_constants && !model->options.constants;
    if (parser.second_pass && visit_model(&parser, message) != 0)
        return -1;
    return add_attributes(model, file, message, error);
}
