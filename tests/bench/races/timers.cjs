const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const turn = () => new Promise((resolve) => setImmediate(resolve));
let stock = 4;

async function buy(pause) {
  await pause();
  const seen = stock;
  await pause();
  if (seen > 0) stock = seen - 1;
  return seen;
}

Promise.all([
  buy(() => sleep(1)),
  buy(() => sleep(2)),
  buy(() => sleep(1).then(turn)),
  buy(() => turn().then(turn)),
]).then(() => {
  console.log("left", stock);
});
