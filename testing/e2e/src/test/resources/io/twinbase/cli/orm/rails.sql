-- A shop in the form that Rails 7 creates. create_join_table gives neither a key nor foreign keys.
CREATE TABLE schema_migrations (version character varying NOT NULL PRIMARY KEY);
CREATE TABLE ar_internal_metadata (key character varying NOT NULL PRIMARY KEY, value character varying,
  created_at timestamp(6) NOT NULL, updated_at timestamp(6) NOT NULL);
CREATE TABLE users (id bigserial PRIMARY KEY, email_address character varying NOT NULL,
  password_digest character varying NOT NULL, reset_password_token character varying, reset_password_sent_at timestamp(6));
CREATE TABLE admins (id bigserial PRIMARY KEY, encrypted_password character varying DEFAULT '' NOT NULL);
CREATE TABLE sessions (id bigserial PRIMARY KEY, user_id bigint NOT NULL REFERENCES users, ip_address character varying,
  user_agent character varying, created_at timestamp(6) NOT NULL, updated_at timestamp(6) NOT NULL);
CREATE TABLE products (id bigserial PRIMARY KEY, title character varying);
CREATE TABLE categories (id bigserial PRIMARY KEY, name character varying);
CREATE TABLE categories_products (category_id bigint NOT NULL, product_id bigint NOT NULL);
CREATE TABLE orders (id bigserial PRIMARY KEY, user_id bigint NOT NULL REFERENCES users, status character varying,
  lock_version integer DEFAULT 0 NOT NULL);
CREATE TABLE line_items (id bigserial PRIMARY KEY, product_id bigint NOT NULL REFERENCES products,
  order_id bigint NOT NULL REFERENCES orders, quantity integer DEFAULT 1);
