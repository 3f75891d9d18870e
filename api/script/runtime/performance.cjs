// The perf_hooks module, and the global performance.
"use strict";

const { defineUnsupported } = require("./errors.cjs");

const performance = defineUnsupported(
  { now: host.now, timeOrigin: Date.now() - host.now() },
  "performance.",
  `clearMarks clearMeasures clearResourceTimings eventLoopUtilization getEntries getEntriesByName getEntriesByType mark
   markResourceTiming measure setResourceTimingBufferSize timerify toJSON`,
);

module.exports = defineUnsupported(
  { performance },
  "perf_hooks.",
  `Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver createHistogram
   createSlidingWindowHistogram eventLoopUtilization importHistogram monitorEventLoopDelay timerify`,
);
