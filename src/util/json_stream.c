#include "util/json_stream.h"

#include "util/text.h"

#include <string.h>

/* The byte at stream->at, read in if need be, or NUL at the end. */
static char peek(struct json_stream *stream)
{
    while (stream->at >= stream->input->text.length)
        if (!input_read_more(stream->input))
            return '\0';
    return stream->input->text.bytes[stream->at];
}

static void drop_consumed(struct json_stream *stream)
{
    struct buffer *text = &stream->input->text;
    stream->input->first_line += text_count_lines(text->bytes, stream->at);
    buffer_drop_front(text, stream->at);
    stream->at = 0;
}

static char peek_past_blanks(struct json_stream *stream)
{
    while (peek(stream) && strchr(BLANKS, peek(stream)))
        if (++stream->at == stream->input->text.length)
            drop_consumed(stream);
    return peek(stream);
}

static bool fail_here(struct json_stream *stream, const char *cause)
{
    struct input *input = stream->input;
    return input_fail(input, input->first_line + text_count_lines(input->text.bytes, stream->at),
                      "%s", cause);
}

/* Moves to the next object's opening brace. Lists may follow each other, as pages of one do. */
static bool find_object(struct json_stream *stream)
{
    for (;; stream->at++) {
        const char next = peek_past_blanks(stream);
        if (!next && !stream->started)
            return fail_here(stream, "the file is empty");
        if (!next)
            return stream->in_list && fail_here(stream, "bad JSON: it ends too soon (truncated?)");
        stream->started = true;
        if (next == '{' && !stream->needs_comma)
            return true;
        if (next == (stream->in_list ? ']' : '['))
            stream->in_list = !stream->in_list;
        else if (next != ',' || !stream->needs_comma)
            return fail_here(stream, "bad JSON: expected a list of objects");
        stream->needs_comma = false;
    }
}

static bool skip_object(struct json_stream *stream)
{
    bool in_string = false;
    bool escaped = false;
    int depth = 0;
    do {
        const char next = peek(stream);
        if (!next)
            return fail_here(stream, "bad JSON: it ends too soon (truncated?)");
        if (!escaped && next == '"')
            in_string = !in_string;
        escaped = in_string && !escaped && next == '\\';
        if (!in_string)
            depth += (next == '{' || next == '[') - (next == '}' || next == ']');
        if (depth > NESTING_LIMIT)
            return fail_here(stream, "nested deeper than the limit of 64 levels");
        if (++stream->at > (size_t)CONFIG_LIMIT_MIB * 1024 * 1024)
            return input_fail(stream->input, stream->input->first_line,
                              "one object is larger than the limit of %d MiB", CONFIG_LIMIT_MIB);
    } while (depth > 0);
    return true;
}

bool json_stream_next(struct json_stream *stream, struct run *run, struct input *object)
{
    if (!find_object(stream))
        return false;
    drop_consumed(stream);
    if (!skip_object(stream))
        return false;
    stream->needs_comma = stream->in_list;
    input_from_bytes(object, run, stream->input->path, stream->input->text.bytes, stream->at);
    object->first_line = stream->input->first_line;
    return true;
}
