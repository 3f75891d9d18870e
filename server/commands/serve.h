#pragma once

#include "server/options.h"

/* Serves until SIGTERM or SIGINT. Prints an error and returns false if the server cannot start. */
bool run_server(struct options *options);
