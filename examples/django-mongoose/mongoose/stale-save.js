// Saves an item by its position, after the command in the arguments has deleted the item before it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import mongoose from 'mongoose';
import { Order, User } from './models.js';

await mongoose.connect(process.env.MONGODB_URL);
const items = ['A', 'B', 'C'].map((sku) => ({ sku, quantity: 1, unitPrice: 1 }));
const order = await Order.create({ number: 'stale', customer: await User.findOne(), items });
execFileSync(process.argv[2], process.argv.slice(3), { stdio: 'inherit' });

order.items[1].quantity = 9;
await assert.rejects(order.save(), mongoose.Error.VersionError);
const saved = await Order.findById(order.id);
assert.deepEqual(saved.items.map((item) => `${item.sku}${item.quantity}`), ['B1', 'C1']);
await mongoose.disconnect();
