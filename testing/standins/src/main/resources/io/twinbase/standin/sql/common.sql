-- What a stand-in knows of tables and triggers, beyond what H2 does. A column's declared type is in its remarks.
CREATE SCHEMA standin;
CREATE SEQUENCE standin.ids;
CREATE TABLE standin.objects (id BIGINT DEFAULT NEXT VALUE FOR standin.ids PRIMARY KEY, home VARCHAR, name VARCHAR, parent BIGINT,
  segment BIGINT DEFAULT 0, modified TIMESTAMP(6) DEFAULT LOCALTIMESTAMP(6), enabled BOOLEAN DEFAULT TRUE, body VARCHAR);
CREATE TABLE standin.denied (privilege VARCHAR);
CREATE VIEW standin.columns AS
  SELECT o.id, o.home, o.name AS table_name, c.column_name AS name, c.ordinal_position AS place, c.is_nullable = 'YES' AS nullable,
    c.is_identity = 'YES' AS counts, c.is_generated = 'ALWAYS' AS computed, c.column_default AS fallback,
    REGEXP_SUBSTR(c.remarks, '(.*);(.*);(.*);(.*);(.*)', 1, 1, NULL, 1) AS type,
    CAST(NULLIF(REGEXP_SUBSTR(c.remarks, '(.*);(.*);(.*);(.*);(.*)', 1, 1, NULL, 2), 'null') AS INT) AS size,
    CAST(NULLIF(REGEXP_SUBSTR(c.remarks, '(.*);(.*);(.*);(.*);(.*)', 1, 1, NULL, 3), 'null') AS INT) AS digits,
    CAST(NULLIF(REGEXP_SUBSTR(c.remarks, '(.*);(.*);(.*);(.*);(.*)', 1, 1, NULL, 4), 'null') AS INT) AS places,
    NULLIF(REGEXP_SUBSTR(c.remarks, '(.*);(.*);(.*);(.*);(.*)', 1, 1, NULL, 5), 'null') AS extra
  FROM standin.objects o JOIN INFORMATION_SCHEMA.columns c ON c.table_schema = o.home AND c.table_name = o.name;
CREATE VIEW standin.checks AS
  SELECT u.table_schema AS home, u.table_name, u.column_name, k.check_clause
  FROM INFORMATION_SCHEMA.check_constraints k JOIN INFORMATION_SCHEMA.constraint_column_usage u
    ON u.constraint_schema = k.constraint_schema AND u.constraint_name = k.constraint_name;
