CREATE TABLE checking (id integer PRIMARY KEY, balance integer NOT NULL);
CREATE TABLE savings (id integer PRIMARY KEY, balance integer NOT NULL);
INSERT INTO checking SELECT id, 1000 FROM generate_series(1, 100) AS id;
INSERT INTO savings SELECT id, 1000 FROM generate_series(1, 100) AS id;
