/* Reads a large JSON list one object at a time, so that memory stays flat. */
#ifndef PCIWHO_UTIL_JSON_STREAM_H
#define PCIWHO_UTIL_JSON_STREAM_H

#include "util/json_read.h"

/* Starts as {.input = an opened input}. Objects in a row, with no list around them, read too. */
struct json_stream {
    struct input *input;
    bool started;
    bool in_list;
    bool needs_comma;
    size_t at;
};

/*
 * Gives the next object's text as an input of its own, which the caller closes. Returns false at
 * the end, or with a problem in the stream's input.
 */
bool json_stream_next(struct json_stream *stream, struct run *run, struct input *object);

#endif
