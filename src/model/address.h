#ifndef PCIWHO_MODEL_ADDRESS_H
#define PCIWHO_MODEL_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_BUS = 0xff, MAX_SLOT = 0x1f, MAX_FUNCTION = 7, EVERY_FUNCTION = 0xff };

struct address {
    uint32_t domain;
    uint8_t bus;
    uint8_t slot;
    uint8_t function; /* EVERY_FUNCTION in a pattern that left it out */
};

struct address_text {
    char text[sizeof "ffffffff:ff:ff.ff"];
};

/* Reads [DDDD:]BB:DD[.F] in either case from *CURSOR, and moves it past. */
bool address_scan(const char **cursor, struct address *address);
/* The whole of TEXT, where .F may be left out. */
bool address_parse_pattern(const char *text, struct address *address);
/* The whole of TEXT, as one function. */
bool address_parse(const char *text, struct address *address);
struct address_text address_format(struct address address);

int address_compare(struct address a, struct address b);
bool address_same_bus(struct address a, struct address b);
bool address_same_slot(struct address a, struct address b);

#endif
