const { EventEmitter } = require("node:events");

class Shop extends EventEmitter {
  stock = new Map([["tea", 3], ["cups", 1]]);

  order(id, item) {
    const left = this.stock.get(item) ?? 0;
    if (left > 0) this.stock.set(item, left - 1);
    process.nextTick(() => this.emit(left > 0 ? "sold" : "refused", { id, item, tags: ["web", "new"] }));
  }
}

const shop = new Shop();
const sales = [];
shop.on("sold", (order) => {
  sales.push(order);
  console.log("sold", order);
});
shop.once("refused", (order) => console.log("refused %s:", order.item, { order, stock: shop.stock }));
["tea", "cups", "cups", "tea"].forEach((item, id) => shop.order(id, item));
setImmediate(() => console.log({ sales, items: new Set(sales.map(({ item }) => item)) }));
