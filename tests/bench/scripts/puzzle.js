async function outer() {
  console.log("outer begins");
  await inner();
  console.log("outer ends");
}
async function inner() {
  console.log("inner");
}

setTimeout(() => console.log("timeout"), 0);
outer();
new Promise((resolve) => {
  console.log("executor");
  resolve();
}).then(() => console.log("then"));
process.nextTick(() => console.log("nextTick"));
queueMicrotask(() => console.log("microtask"));
