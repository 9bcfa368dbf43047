-- The views of the data dictionary that the connector reads, as Oracle documents them.
CREATE TABLE nls_database_parameters AS SELECT 'NLS_CHARACTERSET' AS parameter, CAST('AL32UTF8' AS VARCHAR) AS "VALUE";
CREATE TABLE all_policies (object_owner VARCHAR, object_name VARCHAR, policy_name VARCHAR, sel VARCHAR, enable VARCHAR);
CREATE VIEW session_privs AS
  SELECT * FROM (VALUES 'CREATE TABLE', 'CREATE SEQUENCE', 'CREATE TRIGGER') t (privilege) EXCEPT SELECT privilege FROM standin.denied;
CREATE VIEW all_tables AS
  SELECT home AS owner, name AS table_name, 'NO' AS nested, 'N' AS secondary, 'NO' AS dropped, 'N' AS temporary, NULL AS iot_type, NULL AS num_rows
  FROM standin.objects WHERE parent IS NULL;
CREATE VIEW all_views AS
  SELECT table_schema AS owner, table_name AS view_name FROM INFORMATION_SCHEMA.views
  WHERE NOT REGEXP_LIKE(table_name, '^(ALL|USER|SESSION)_');
CREATE VIEW all_objects AS
  SELECT home AS owner, name AS object_name, NVL2(parent, 'TRIGGER', 'TABLE') AS object_type, id AS object_id,
    segment AS data_object_id, modified AS last_ddl_time
  FROM standin.objects;
CREATE VIEW all_triggers AS
  SELECT t.home AS owner, t.name AS trigger_name, o.home AS table_owner, o.name AS table_name,
    CASE WHEN t.enabled THEN 'ENABLED' ELSE 'DISABLED' END AS status
  FROM standin.objects t JOIN standin.objects o ON o.id = t.parent;
CREATE VIEW all_tab_cols AS
  SELECT home AS owner, table_name, name AS column_name, place AS column_id, type AS data_type, size AS char_length, size AS data_length,
    digits AS data_precision, places AS data_scale, CASE WHEN nullable THEN 'Y' ELSE 'N' END AS nullable,
    CASE WHEN computed THEN 'YES' ELSE 'NO' END AS virtual_column, 'NO' AS hidden_column,
    CASE WHEN fallback LIKE '%ISEQ$$%' THEN 'YES' ELSE 'NO' END AS identity_column,
    REGEXP_REPLACE(fallback, '^NEXT VALUE FOR (.*)', '\1.nextval') AS data_default
  FROM standin.columns;
CREATE VIEW all_json_columns AS SELECT home AS owner, table_name, column_name FROM standin.checks WHERE check_clause LIKE '%IS JSON%';
CREATE VIEW all_constraints AS
  SELECT k.constraint_schema AS owner, k.constraint_name, k.table_name, 'ENABLED' AS status,
    DECODE(k.constraint_type, 'PRIMARY KEY', 'P', 'UNIQUE', 'U', 'FOREIGN KEY', 'R', 'C') AS constraint_type,
    r.unique_constraint_schema AS r_owner, r.unique_constraint_name AS r_constraint_name, r.delete_rule
  FROM INFORMATION_SCHEMA.table_constraints k LEFT JOIN INFORMATION_SCHEMA.referential_constraints r
    ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name;
CREATE VIEW all_cons_columns AS
  SELECT constraint_schema AS owner, constraint_name, table_name, column_name, ordinal_position AS position
  FROM INFORMATION_SCHEMA.key_column_usage;
CREATE VIEW all_indexes AS
  SELECT index_schema AS owner, index_name, table_schema AS table_owner, table_name,
    DECODE(index_type_name, 'INDEX', 'NONUNIQUE', 'UNIQUE') AS uniqueness
  FROM INFORMATION_SCHEMA.indexes;
CREATE VIEW all_ind_columns AS
  SELECT index_schema AS index_owner, index_name, column_name, ordinal_position AS column_position FROM INFORMATION_SCHEMA.index_columns;
