/* The files in which transformers keeps chat templates: the default one, and others by name. */
#pragma once

#include "io/names.h"
#include "side_files.h"

#define TEMPLATE_FILE "chat_template.jinja"
#define TEMPLATE_ENDING ".jinja"

/*
 * The paths of the named templates, such as that for tools. There are none without a default one.
 * A path may be that of a file which a layer has removed. side_files.h explains `owner`.
 */
int list_named_templates(struct listing *out, ztfs_model *model, const ztfs_model *owner,
                         ztfs_error *error);
