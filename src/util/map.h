/* A hash table from strings to pointers. It keeps the key it is given, not a copy. */
#ifndef PCIWHO_UTIL_MAP_H
#define PCIWHO_UTIL_MAP_H

#include "util/arena.h"

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

void *map_get(const struct map *map, const char *key);
/* Looks up the first LENGTH bytes of KEY. */
void *map_get_prefix(const struct map *map, const char *key, size_t length);
void map_put(struct arena *arena, struct map *map, const char *key, void *value);
/* Makes room for COUNT keys at once, which saves the smaller tables on the way there. */
void map_reserve(struct arena *arena, struct map *map, size_t count);

#endif
