// A slow function holds the loop for two seconds. Meanwhile /metrics on the admin port shows its call stack, and
// afterwards the trace says where the time went.
/** @param {number} ms */
function render(ms) {
  const end = performance.now() + ms;
  while (performance.now() < end);
}

function onRequest() {
  render(2000);
}

setTimeout(() => console.log("this timer is late"), 10);
setImmediate(onRequest);
