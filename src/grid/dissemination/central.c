/* Central dissemination. The grid's data manager brings every input, local or not, to the node. */
#include "grid/data/data_manager.h"
#include "grid/state/dissemination.h"

const struct dissemination dissemination_central = {
    .destination = INPUTS_TO_NODE,
    .replication = SERVICE_GRID_REPLICATION,
    .request_inputs = data_manager_request_inputs,
    .request_output = data_manager_request_output,
};
