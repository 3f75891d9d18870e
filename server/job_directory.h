#pragma once

#include "api/service/service.h"

/* Saves each job in `directory` under its file name without the extension. Call it before any loop
 * runs. `root` may be NULL. Prints an error and returns false on failure. */
bool load_job_directory(struct service *service, const char *directory, const char *root);
