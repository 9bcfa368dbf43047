// The storefront's HTTP API.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import mongoose from 'mongoose';
import { Order, User } from './models.js';

const { DocumentNotFoundError, VersionError } = mongoose.Error;

class Refusal extends Error {
  constructor(status) {
    super(`HTTP ${status}`);
    this.status = status;
  }
}

function found(value) {
  if (!value) throw new Refusal(404);
  return value;
}

// Loads, changes and saves an order. If its items have changed meanwhile, it begins again.
async function change(id, edit) {
  for (;;) {
    const order = found(await Order.findById(id));
    edit(order);
    try {
      return await order.save();
    } catch (error) {
      if (error instanceof DocumentNotFoundError) throw new Refusal(404);
      if (!(error instanceof VersionError)) throw error;
    }
  }
}

const routes = {
  'GET /users': () => User.find(),
  'POST /users': (body) => User.create(body),
  'GET /orders': () => Order.find().populate('customer'),
  'POST /orders': (body) => Order.create(body),
  'GET /orders/:id': async (body, id) => found(await Order.findById(id)),
  'PATCH /orders/:id': (body, id) => change(id, (order) => order.set(body)),
  'DELETE /orders/:id': async (body, id) => found(await Order.findById(id)).deleteOne(),
  'POST /orders/:id/items': (body, id) => change(id, (order) => order.items.push(body)),
  // The client sends the version that it read, and must read again if that is out of date.
  'PUT /orders/:id/items': (body, id) => change(id, (order) => {
    if (order.__v !== body.version) throw new Refusal(409);
    order.items = body.items;
  }),
  'PATCH /orders/:id/items/:id': (body, id, item) =>
    change(id, (order) => found(order.items.id(item)).set(body)),
  'DELETE /orders/:id/items/:id': (body, id, item) =>
    change(id, (order) => found(order.items.id(item)).deleteOne()),
};

await mongoose.connect(process.env.MONGODB_URL);
await Promise.all([User.init(), Order.init()]);
createServer(async (request, response) => {
  const objectId = /[0-9a-f]{24}/g;
  try {
    const route = found(routes[`${request.method} ${request.url.replace(objectId, ':id')}`]);
    const body = JSON.parse((await text(request)) || '{}');
    response.end(JSON.stringify(await route(body, ...(request.url.match(objectId) ?? []))));
  } catch (error) {
    if (!(error instanceof Refusal)) console.error(error);
    response.writeHead(error.status ?? 500).end();
  }
}).listen(process.env.SERVICE_PORT, '127.0.0.1');
