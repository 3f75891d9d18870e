// Returning a promise costs two more microtasks than returning a value. The trace shows them as `thenable` and
// `resolve`, though no code of the script's runs in them.
Promise.resolve()
  .then(() => Promise.resolve("a promise was returned"))
  .then(console.log);

Promise.resolve()
  .then(() => console.log(1))
  .then(() => console.log(2))
  .then(() => console.log(3))
  .then(() => console.log(4));
