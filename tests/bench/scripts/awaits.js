const nextTurn = () => new Promise((resolve) => setImmediate(resolve));
const double = async (n) => n * 2;

async function worker(name) {
  let total = 0;
  for (let turn = 0; turn < 25; turn++) {
    for (let n = 0; n < 10; n++) total += await double(n + turn);
    await nextTurn();
  }
  console.log(name, total);
  return total;
}

Promise.all(["a", "b", "c", "d"].map(worker)).then((totals) => console.log(totals.join(" ")));
