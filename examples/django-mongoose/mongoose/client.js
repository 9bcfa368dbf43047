// The storefront's customers. It prints an entry for each thing that the service has saved.
//
//   node client.js seed|work|report
import { randomBytes, randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

const print = (entry) => console.log(JSON.stringify(entry));
const pick = (list) => list[randomInt(list.length)];
const newName = () => 'M' + randomBytes(4).toString('hex');
const newItem = () => ({ sku: newName(), quantity: 1, unitPrice: randomInt(1, 9999) / 100 });
const keyOf = (order, item) => `${order.number}/${item.sku}`;
const describeItem = (item) => ({ _id: item._id, quantity: item.quantity, price: item.unitPrice });
const describeOrder = (order, customer) =>
  ({ _id: order._id, customer: customer.username, status: order.status, note: order.deliveryNote });

// Returns null for the status `tolerated`. Any other failure ends the program.
async function call(method, path, body, tolerated) {
  const url = `http://127.0.0.1:${process.env.SERVICE_PORT}${path}`;
  const response = await fetch(url, { method, body: JSON.stringify(body) });
  if (response.status === tolerated) return null;
  if (!response.ok) throw new Error(`${method} ${path}: HTTP ${response.status}`);
  return response.json();
}

const signUp = (username) => call('POST', '/users', { username, email: `${username}@example.com` });

async function createOrder() {
  const customer = pick(await call('GET', '/users'));
  const items = [newItem(), newItem(), newItem()];
  const order = await call('POST', '/orders', { number: newName(), customer: customer._id, items });
  print({ action: 'create order', key: order.number, created: describeOrder(order, customer) });
  for (const item of order.items) {
    print({ action: 'create order', key: keyOf(order, item), created: describeItem(item) });
  }
}

async function setNote(order, action, note) {
  await call('PATCH', `/orders/${order._id}`, { deliveryNote: note });
  print({ action, key: order.number, saved: { _id: order._id, note } });
}

async function deleteOrder(order) {
  await call('DELETE', `/orders/${order._id}`);
  print({ action: 'delete order', key: order.number, deleted: true });
}

async function addItem(order) {
  const item = newItem();
  const { items } = await call('POST', `/orders/${order._id}/items`, item);
  print({ action: 'add item', key: keyOf(order, item), created: describeItem(items.at(-1)) });
}

async function setQuantity(order, item, quantity) {
  await call('PATCH', `/orders/${order._id}/items/${item._id}`, { quantity });
  print({ action: 'edit item', key: keyOf(order, item), saved: { _id: item._id, quantity } });
}

// As a form does it: read all the items, change one, and send back the fields that it knows.
async function putQuantity(order, item, quantity) {
  for (let saved = null; !saved; ) {
    const read = await call('GET', `/orders/${order._id}`);
    const items = read.items.map(({ _id, sku, quantity, unitPrice }) => ({ _id, sku, quantity, unitPrice }));
    items.find(({ _id }) => _id === item._id).quantity = quantity;
    await sleep(randomInt(60));
    saved = await call('PUT', `/orders/${order._id}/items`, { items, version: read.__v }, 409);
  }
  print({ action: 'put items', key: keyOf(order, item), saved: { _id: item._id, quantity } });
}

async function deleteItem(order, item) {
  await call('DELETE', `/orders/${order._id}/items/${item._id}`);
  print({ action: 'delete item', key: keyOf(order, item), deleted: true });
}

// Prints the fields that only the storefront edits.
function review(orders) {
  const found = orders.flatMap((order) => [
    [order.number, { note: order.deliveryNote }],
    ...order.items.map((item) => [keyOf(order, item), { quantity: item.quantity }]),
  ]);
  print({ found: Object.fromEntries(found) });
}

async function step() {
  const all = await call('GET', '/orders');
  review(all);
  const orders = all.filter((order) => order.deliveryNote !== 'please cancel');
  if (orders.length === 0 || (orders.length < 8 && Math.random() < 0.2)) return createOrder();
  const order = pick(orders);
  if (order.status === 'cancelled') return deleteOrder(order);
  const items = order.items.filter((item) => item.quantity > 0);
  const withdrawn = items.find((item) => item.unitPrice === 0);
  if (withdrawn) return deleteItem(order, withdrawn);
  const dice = Math.random();
  if (dice < 0.08) return setNote(order, 'cancel order', 'please cancel');
  if (dice < 0.25) return setNote(order, 'edit order', `door code ${randomInt(9999)}`);
  if (dice < 0.4 || items.length === 0) return addItem(order);
  if (dice < 0.6) return putQuantity(order, pick(items), randomInt(1, 999));
  return setQuantity(order, pick(items), dice < 0.75 ? 0 : randomInt(1, 999));
}

const commands = {
  async seed() {
    await signUp('mona');
    for (let i = 0; i < 3; i++) await createOrder();
  },
  async work() {
    let stopping = false;
    process.on('SIGTERM', () => (stopping = true));
    await signUp('max');
    while (!stopping) {
      await step();
      await sleep(5);
    }
  },
  async report() {
    const records = (await call('GET', '/orders')).flatMap((order) => [
      [order.number, describeOrder(order, order.customer)],
      ...order.items.map((item) => [keyOf(order, item), describeItem(item)]),
    ]);
    print({ records });
  },
};
await commands[process.argv[2]]();
