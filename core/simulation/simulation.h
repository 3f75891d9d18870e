/* This is the back end of a simulated loop. */
#pragma once

#include "core/state.h"

/* Installs the simulation as the back end of `loop`. Returns false on allocation failure. */
bool ls_simulation_open(ls_loop *loop);
void ls_simulation_close(ls_loop *loop);

extern const ls_timers_observer ls_simulation_timers_observer;
