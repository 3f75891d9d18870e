/**
 * Holds the loop until it has spent this much CPU time.
 * @param {number} ms
 */
function busy(ms) {
  const [end, start] = [performance.now() + ms, process.cpuUsage()];
  while (performance.now() < end);
  for (let spent; (spent = process.cpuUsage(start)).user + spent.system < ms * 1000; );
}
