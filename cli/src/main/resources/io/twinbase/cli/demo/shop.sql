CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  price DECIMAL(8, 2) NOT NULL,
  stock INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  status TEXT NOT NULL DEFAULT 'new'
);
CREATE TABLE order_lines (
  id INTEGER PRIMARY KEY,
  order_id INTEGER NOT NULL REFERENCES orders,
  product_id INTEGER NOT NULL REFERENCES products,
  quantity INTEGER NOT NULL DEFAULT 1
);

INSERT INTO customers VALUES (1, 'Corner Café'), (2, 'Harbour Hotel');
INSERT INTO products VALUES (1, 'Green tea', 4.50, 40), (2, 'Teapot', 24.00, 8), (3, 'Strainer', 3.25, 15);
INSERT INTO orders VALUES (1, 1, 'new'), (2, 2, 'shipped');
INSERT INTO order_lines VALUES (1, 1, 1, 2), (2, 1, 2, 1), (3, 2, 3, 4);
