/* A script's hashes, keys and random bytes. */
#pragma once

#include "api/script/bindings/host.h"

/* Registers the digest class. Call it once for each heap that is set up. */
void crypto_set_up(JSContext *context);
