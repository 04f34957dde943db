/* The columns that the table, the tree and the groups view share. */
#ifndef PCIWHO_OUTPUT_DEVICE_CELLS_H
#define PCIWHO_OUTPUT_DEVICE_CELLS_H

#include "model/device.h"
#include "output/grid.h"

enum driver_column { WITHOUT_DRIVER, WITH_DRIVER };

/* The name, perhaps the driver, the state and the VM. */
void device_columns_add(struct grid *grid, enum driver_column driver);
void device_cells_add(struct grid *grid, const struct device *device, enum driver_column driver);
/* The address, or the last hop of the id where the input has no addresses. */
const char *device_short_label(struct arena *arena, const struct device *device);

#endif
