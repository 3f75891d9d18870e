const order = [];
function note(what) {
  order.push(what);
  console.log(`${order.length}. ${what}`);
}

async function load(id) {
  note(`loading ${id}`);
  const user = await Promise.resolve({ id, name: "Ada" });
  note(`loaded ${user.name}`);
}

note("start");
setTimeout(() => {
  note("timeout");
  setImmediate(() => note("immediate"));
}, 0);
load(7).then(() => note("then"));
process.nextTick(() => note("nextTick"));
note("end");
