import mongoose from 'mongoose';

export const User = mongoose.model('User', new mongoose.Schema({
  username: { type: String, required: true, unique: true },
  email: String,
}));

export const Order = mongoose.model('Order', new mongoose.Schema({
  number: { type: String, required: true, unique: true },
  customer: { type: mongoose.Schema.Types.ObjectId, ref: 'User', required: true },
  status: { type: String, default: 'new' },
  deliveryNote: { type: String, default: '' },
  items: [{ sku: String, quantity: Number, unitPrice: Number }],
}));
