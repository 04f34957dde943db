#include "util/unicode.h"

#include <inttypes.h>
#include <string.h>

struct range {
    uint32_t first;
    uint32_t last;
};

static bool in_ranges(uint32_t character, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && character >= ranges[i].first; i++)
        if (character <= ranges[i].last)
            return true;
    return false;
}

static uint32_t from_windows_1252(uint8_t byte)
{
    static const uint16_t from_0x80[] = {
        0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178};
    return byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80] : byte;
}

size_t unicode_read(const char *text, size_t length, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t lead = (uint8_t)text[0];
    const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    *character = from_windows_1252(lead);
    if (lead < 0xc2 || lead > 0xf4 || size > length)
        return 1;
    uint32_t value = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | ((uint8_t)text[i] & 0x3fU);
    }
    if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *character = value;
    return size;
}

void unicode_write(struct buffer *out, uint32_t character)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    const int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    buffer_putc(out, (char)(leads[more] | character >> (6 * more)));
    for (int i = more - 1; i >= 0; i--)
        buffer_putc(out, (char)(0x80 | (character >> (6 * i) & 0x3f)));
}

bool unicode_is_control(uint32_t character)
{
    static const struct range controls[] = {
        {0, 0x1f}, {0x7f, 0x9f}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
    return in_ranges(character, controls, COUNT_OF(controls));
}

/* wcwidth would need the user's locale to be installed, which on servers it often is not. */
size_t unicode_width(uint32_t character)
{
    static const struct range combining[] = {{0x300, 0x36f}, {0x200b, 0x200d}, {0xfe00, 0xfe0f}};
    static const struct range wide[] = {{0x1100, 0x115f}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},
                                        {0xf900, 0xfaff}, {0xfe30, 0xfe6f},   {0xff00, 0xff60},
                                        {0xffe0, 0xffe6}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};
    if (in_ranges(character, combining, COUNT_OF(combining)))
        return 0;
    return in_ranges(character, wide, COUNT_OF(wide)) ? 2 : 1;
}

size_t unicode_plain_length(const char *text)
{
    const uint8_t *at = (const uint8_t *)text;
    while (*at >= 0x20 && *at < 0x7f && *at != '\\' && *at != '"')
        at++;
    return (size_t)(at - (const uint8_t *)text);
}

static void escape_character(struct buffer *out, uint32_t character, enum charset charset)
{
    if (character == '\\')
        buffer_puts(out, "\\\\");
    else if (character == '\t')
        buffer_puts(out, "\\t");
    else if (character == '\n')
        buffer_puts(out, "\\n");
    else if (character == '\r')
        buffer_puts(out, "\\r");
    else if (!unicode_is_control(character) && (charset == CHARSET_UTF8 || character < 0x80))
        unicode_write(out, character);
    else if (character < 0x80)
        buffer_printf(out, "\\x%02" PRIx32, character);
    else if (character < 0x10000)
        buffer_printf(out, "\\u%04" PRIx32, character);
    else
        buffer_printf(out, "\\U%08" PRIx32, character);
}

void unicode_escape(struct buffer *out, const char *text, enum charset charset)
{
    for (;;) {
        const size_t plain = unicode_plain_length(text);
        buffer_append(out, text, plain);
        text += plain;
        if (!*text)
            return;
        uint32_t character = 0;
        text += unicode_read(text, strnlen(text, 4), &character);
        escape_character(out, character, charset);
    }
}
