/* Emits beforeExit and exit, and ends the script, when no task keeps it alive. */
#pragma once

#include "api/script/instance/script.h"

void shutdown_init(struct script *script);
