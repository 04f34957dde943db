#include "util/json_write.h"

#include "util/text.h"
#include "util/unicode.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static json_object *checked(json_object *value)
{
    if (!value)
        out_of_memory();
    return value;
}

json_object *json_new_object(void)
{
    return checked(json_object_new_object());
}

json_object *json_new_list(void)
{
    return checked(json_object_new_array());
}

json_object *json_new_text(const char *text)
{
    if (!text[unicode_plain_length(text)])
        return checked(json_object_new_string(text));
    struct buffer valid = {0};
    for (uint32_t character = 0; *text; unicode_write(&valid, character))
        text += unicode_read(text, strnlen(text, 4), &character);
    json_object *value = checked(json_object_new_string(valid.bytes));
    buffer_free(&valid);
    return value;
}

json_object *json_new_texts(const string_list *texts)
{
    json_object *list = json_new_list();
    for (size_t i = 0; i < texts->count; i++)
        json_object_array_add(list, json_new_text(texts->items[i]));
    return list;
}

void json_set(json_object *object, const char *key, json_object *value)
{
    if (value && json_object_object_add(object, key, value) != 0)
        out_of_memory();
}

void json_set_text(json_object *object, const char *key, const char *text)
{
    if (text)
        json_set(object, key, json_new_text(text));
}

void json_set_number(json_object *object, const char *key, int64_t number)
{
    if (number >= 0)
        json_set(object, key, checked(json_object_new_int64(number)));
}

void json_set_hex(json_object *object, const char *key, int32_t number, int digits)
{
    char text[16];
    snprintf(text, sizeof text, "%0*" PRIx32, digits, (uint32_t)number);
    json_set_text(object, key, number >= 0 ? text : NULL);
}

void json_set_flag(json_object *object, const char *key, bool flag)
{
    if (flag)
        json_set(object, key, checked(json_object_new_boolean(1)));
}

void json_set_texts(json_object *object, const char *key, const string_list *texts)
{
    if (texts->count)
        json_set(object, key, json_new_texts(texts));
}

/* json-c escapes only what JSON demands, which leaves DEL and the C1 terminal controls. */
static void write_scalar(struct buffer *out, json_object *value)
{
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        out_of_memory();
    for (uint32_t character = 0; *text;) {
        text += unicode_read(text, strnlen(text, 4), &character);
        if (unicode_is_control(character))
            buffer_printf(out, "\\u%04" PRIx32, character);
        else
            unicode_write(out, character);
    }
}

static void write_string(struct buffer *out, const char *text)
{
    const size_t plain = unicode_plain_length(text);
    if (text[plain]) {
        json_object *value = json_new_text(text);
        write_scalar(out, value);
        json_object_put(value);
        return;
    }
    buffer_putc(out, '"');
    buffer_append(out, text, plain);
    buffer_putc(out, '"');
}

static void new_line(struct buffer *out, size_t indent)
{
    buffer_putc(out, '\n');
    buffer_repeat(out, ' ', indent * 2);
}

static bool write_if_scalar(struct buffer *out, json_object *value)
{
    if (json_object_is_type(value, json_type_object) || json_object_is_type(value, json_type_array))
        return false;
    if (json_object_is_type(value, json_type_string))
        write_string(out, json_object_get_string(value));
    else
        write_scalar(out, value);
    return true;
}

static void write_key(struct buffer *out, const char *key)
{
    write_string(out, key);
    buffer_puts(out, ": ");
}

static void write_inline(struct buffer *out, json_object *value)
{
    const char *separator = "";
    if (write_if_scalar(out, value))
        return;
    if (json_object_is_type(value, json_type_array)) {
        buffer_putc(out, '[');
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            buffer_puts(out, i ? ", " : "");
            write_inline(out, json_object_array_get_idx(value, i));
        }
        buffer_putc(out, ']');
        return;
    }
    buffer_putc(out, '{');
    json_object_object_foreach (value, key, member) {
        buffer_puts(out, separator);
        write_key(out, key);
        write_inline(out, member);
        separator = ", ";
    }
    buffer_putc(out, '}');
}

static void write_sorted(struct buffer *out, struct arena *scratch, json_object *value,
                         size_t indent)
{
    if (write_if_scalar(out, value))
        return;
    const bool is_object = json_object_is_type(value, json_type_object);
    string_list keys = {0};
    if (is_object) {
        for (struct lh_entry *entry = json_object_get_object(value)->head; entry;
             entry = entry->next)
            VEC_PUSH(scratch, &keys, lh_entry_k(entry));
        VEC_SORT(&keys, text_compare_items);
    }
    const size_t count = is_object ? keys.count : json_object_array_length(value);
    buffer_putc(out, is_object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        buffer_puts(out, i ? "," : "");
        new_line(out, indent + 1);
        if (is_object)
            write_key(out, keys.items[i]);
        write_sorted(out, scratch,
                     is_object ? json_object_object_get(value, keys.items[i])
                               : json_object_array_get_idx(value, i),
                     indent + 1);
    }
    if (count)
        new_line(out, indent);
    buffer_putc(out, is_object ? '}' : ']');
}

void json_write_line(struct buffer *out, json_object *value)
{
    write_inline(out, value);
    json_object_put(value);
}

void json_write_sorted(struct buffer *out, json_object *value, size_t indent)
{
    struct arena scratch = {0};
    write_sorted(out, &scratch, value, indent);
    arena_free(&scratch);
    json_object_put(value);
}

struct json_rows json_rows_begin(struct buffer *out, const char *key, size_t indent)
{
    write_key(out, key);
    buffer_putc(out, '[');
    return (struct json_rows){out, indent, 0};
}

void json_rows_next(struct json_rows *rows)
{
    if (rows->count++)
        buffer_putc(rows->out, ',');
    new_line(rows->out, rows->indent + 1);
}

void json_rows_add(struct json_rows *rows, json_object *item)
{
    json_rows_next(rows);
    json_write_line(rows->out, item);
}

void json_rows_end(struct json_rows *rows)
{
    if (rows->count)
        new_line(rows->out, rows->indent);
    buffer_putc(rows->out, ']');
}

struct json_rows json_document_begin(struct buffer *out, const char *key)
{
    buffer_putc(out, '{');
    return json_rows_begin(out, key, 0);
}

void json_document_end(struct json_rows *rows)
{
    json_rows_end(rows);
    buffer_puts(rows->out, "}\n");
}
