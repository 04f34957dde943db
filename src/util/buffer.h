/* Text that grows at its end. Output is built in one, so that a failure prints none of it. */
#ifndef PCIWHO_UTIL_BUFFER_H
#define PCIWHO_UTIL_BUFFER_H

#include "util/arena.h"

#include <stdbool.h>

struct buffer {
    char *bytes; /* NULL until the first append, then always terminated */
    size_t length;
    size_t capacity;
};

/* Makes room for EXTRA more bytes. The one allocation that may fail, for input of any size. */
bool buffer_try_reserve(struct buffer *buffer, size_t extra);
void buffer_append(struct buffer *buffer, const char *bytes, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char byte);
void buffer_repeat(struct buffer *buffer, char byte, size_t count);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends TEXT, after SEPARATOR unless the buffer is empty. */
void buffer_join(struct buffer *buffer, const char *separator, const char *text);
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_drop_front(struct buffer *buffer, size_t length);
/* Writes the text to FD, and drops what was written. Returns 0 or an errno value. */
int buffer_drain(struct buffer *buffer, int fd);
/* Moves the text into ARENA and frees the buffer. */
char *buffer_finish(struct buffer *buffer, struct arena *arena);
void buffer_free(struct buffer *buffer);

#endif
