function limiter(most) {
  const queue = [];
  let active = 0;
  function next() {
    if (active === most || !queue.length) return;
    active++;
    const { task, resolve } = queue.shift();
    task().then(resolve).finally(() => {
      active--;
      next();
    });
  }
  return (task) => new Promise((resolve) => {
    queue.push({ task, resolve });
    next();
  });
}

const limit = limiter(3);
const query = (id) => new Promise((resolve) => setTimeout(resolve, 1, id * id));
Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map((id) => limit(() => query(id)))).then((rows) => console.log(rows.join(" ")));
