#pragma once

#include "tests/server/fixture.h"

/* Submits `body` as the first job of `fixture`. If it is accepted, fetches its result in every
 * format. */
void submit_and_fetch_job(struct fixture *fixture, struct text body);
