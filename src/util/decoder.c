#include "util/decoder.h"

#include "util/unicode.h"

#include <string.h>

enum { LONGEST_CHARACTER = 4, BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd, DOS_END = 0x1a };

/* Without a mark, wide text shows in its zero bytes: every format here starts with ASCII. */
static void detect_encoding(struct decoder *decoder, const char *bytes, size_t length)
{
    uint8_t head[4] = {1, 1, 1, 1};
    memcpy(head, bytes, length < sizeof head ? length : sizeof head);
    const bool little = (head[0] == 0xff && head[1] == 0xfe) || (head[0] && !head[1] && !head[3]);
    const bool big = (head[0] == 0xfe && head[1] == 0xff) || (!head[0] && head[1] && !head[2]);
    const bool big_32 = !head[0] && !head[1] && head[3];
    decoder->big_endian = big || big_32;
    if (big_32 || (little && !head[2] && !head[3]))
        decoder->unit = 4;
    else
        decoder->unit = little || big ? 2 : 1;
}

static uint32_t read_unit(const struct decoder *decoder, const char *bytes)
{
    uint32_t value = 0;
    for (size_t i = 0; i < decoder->unit; i++)
        value = value << 8 | (uint8_t)bytes[decoder->big_endian ? i : decoder->unit - 1 - i];
    return value;
}

static size_t read_wide(const struct decoder *decoder, const char *bytes, size_t length,
                        uint32_t *character)
{
    *character = REPLACEMENT;
    if (length < decoder->unit)
        return length;
    const uint32_t first = read_unit(decoder, bytes);
    if (first < 0xd800 || (first > 0xdfff && first <= 0x10ffff)) {
        *character = first;
    } else if (decoder->unit == 2 && first < 0xdc00 && length >= 4) {
        const uint32_t second = read_unit(decoder, bytes + 2);
        if (second >= 0xdc00 && second <= 0xdfff) {
            *character = 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
            return 4;
        }
    }
    return decoder->unit;
}

static size_t clean_ascii_length(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length &&
           ((uint8_t)(bytes[at] - ' ') < 0x60 || bytes[at] == '\n' || bytes[at] == '\t'))
        at++;
    return at;
}

/* A run of returns and the newline after it are one line end: CRLF converted twice has two. */
static void emit(struct decoder *decoder, uint32_t character, struct buffer *out)
{
    const bool after_return = decoder->after_return;
    decoder->after_return = character == '\r';
    if (character == '\r' || character == '\n') {
        if (!after_return)
            buffer_putc(out, '\n');
    } else if (!character) {
        decoder->found_nul = true;
    } else if (character != BYTE_ORDER_MARK && character != DOS_END) {
        unicode_write(out, character);
    }
}

size_t decoder_feed(struct decoder *decoder, const char *bytes, size_t length, bool last,
                    struct buffer *out)
{
    const size_t needed = last ? 1 : LONGEST_CHARACTER;
    size_t at = 0;
    if (!decoder->unit && length >= needed)
        detect_encoding(decoder, bytes, length);
    while (length - at >= needed && !decoder->found_nul) {
        const bool narrow = decoder->unit == 1;
        const size_t clean =
            narrow && !decoder->after_return ? clean_ascii_length(bytes + at, length - at) : 0;
        if (clean) {
            buffer_append(out, bytes + at, clean);
            at += clean;
            continue;
        }
        uint32_t character = 0;
        at += narrow ? unicode_read(bytes + at, length - at, &character)
                     : read_wide(decoder, bytes + at, length - at, &character);
        emit(decoder, character, out);
    }
    return at;
}
