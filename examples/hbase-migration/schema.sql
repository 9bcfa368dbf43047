CREATE DATABASE shop;
USE shop;

CREATE TABLE product (
  id INT PRIMARY KEY,
  name VARCHAR(40) NOT NULL,
  price DECIMAL(8, 2) NOT NULL
);
CREATE TABLE customer (
  id INT PRIMARY KEY,
  email VARCHAR(80) NOT NULL UNIQUE,
  spent DECIMAL(12, 2) NOT NULL DEFAULT 0
);
CREATE TABLE purchase (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  customer INT NOT NULL REFERENCES customer (id),
  product INT NOT NULL REFERENCES product (id),
  made DATETIME(3) NOT NULL DEFAULT NOW(3)
);

INSERT INTO product SELECT seq, CONCAT('Product ', seq), seq + 0.99 FROM seq_1_to_10;
INSERT INTO customer SELECT seq, CONCAT('customer', seq, '@example.com'), 1.99 FROM seq_1_to_500;
INSERT INTO purchase (customer, product) SELECT seq, 1 FROM seq_1_to_500;
ANALYZE TABLE product, customer, purchase;
