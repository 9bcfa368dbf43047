-- The catalog views that the connector reads, as Microsoft documents them. Names stand in for the ids of schemas, types and columns.
CREATE SCHEMA dbo;
CREATE SCHEMA sys;
SET SCHEMA dbo;
CREATE ALIAS SCHEMA_NAME FOR 'io.twinbase.standin.sql.TransactSqlFunctions.schemaName';
CREATE ALIAS TYPE_NAME FOR 'io.twinbase.standin.sql.TransactSqlFunctions.same';
CREATE ALIAS OBJECT_DEFINITION FOR 'io.twinbase.standin.sql.TransactSqlFunctions.nothing';
CREATE ALIAS COL_NAME FOR 'io.twinbase.standin.sql.TransactSqlFunctions.columnName';
CREATE ALIAS OBJECT_NAME FOR 'io.twinbase.standin.sql.TransactSqlFunctions.objectName';
CREATE ALIAS OBJECT_SCHEMA_NAME FOR 'io.twinbase.standin.sql.TransactSqlFunctions.objectSchemaName';
CREATE ALIAS OBJECT_ID FOR 'io.twinbase.standin.sql.TransactSqlFunctions.objectId';
CREATE ALIAS COLLATIONPROPERTY FOR 'io.twinbase.standin.sql.TransactSqlFunctions.codePage';
CREATE ALIAS HAS_PERMS_BY_NAME FOR 'io.twinbase.standin.sql.TransactSqlFunctions.hasPermission';
CREATE ALIAS ISJSON FOR 'io.twinbase.standin.sql.TransactSqlFunctions.isJson';
CREATE ALIAS STYLED FOR 'io.twinbase.standin.sql.TransactSqlFunctions.styled';
CREATE ALIAS CHANGE_TRACKING_CURRENT_VERSION FOR 'io.twinbase.standin.sql.ChangeTracking.currentVersion';
CREATE ALIAS CHANGE_TRACKING_MIN_VALID_VERSION FOR 'io.twinbase.standin.sql.ChangeTracking.minValidVersion';
CREATE ALIAS NUMBER_COMMITS FOR 'io.twinbase.standin.sql.ChangeTracking.numberCommits';
CREATE ALIAS START_TRACKING FOR 'io.twinbase.standin.sql.ChangeTracking.start';
CREATE SEQUENCE sys.rowversions;
CREATE TABLE sys.databases AS SELECT 1 AS database_id, 0 AS snapshot_isolation_state, FALSE AS tracks, CAST(0 AS BIGINT) AS version;
CREATE TABLE sys.security_policies (object_id BIGINT, name VARCHAR, is_enabled INT);
CREATE TABLE sys.security_predicates (object_id BIGINT, target_object_id BIGINT, predicate_type_desc VARCHAR);
CREATE VIEW sys.change_tracking_databases AS SELECT database_id FROM sys.databases WHERE tracks;
CREATE TABLE sys.change_tracking_tables (object_id BIGINT PRIMARY KEY, begin_version BIGINT, min_valid_version BIGINT);
CREATE TABLE sys.dm_tran_commit_table (commit_ts BIGINT PRIMARY KEY, commit_time TIMESTAMP(3));
CREATE VIEW sys.tables AS
  SELECT id AS object_id, home AS schema_id, CAST(name AS VARCHAR_IGNORECASE) AS name, modified AS modify_date, 0 AS is_ms_shipped
  FROM standin.objects WHERE parent IS NULL;
CREATE VIEW sys.views AS
  SELECT table_schema AS schema_id, table_name AS name, 0 AS is_ms_shipped FROM INFORMATION_SCHEMA.views
  WHERE LOWER(table_schema) NOT IN ('sys', 'standin', 'information_schema');
CREATE VIEW sys.triggers AS
  SELECT name, parent AS parent_id, NOT enabled AS is_disabled, modified AS modify_date FROM standin.objects WHERE parent IS NOT NULL;
CREATE VIEW sys.columns AS
  SELECT id AS object_id, name, place AS column_id, type AS system_type_id, type AS user_type_id, size AS max_length,
    digits AS precision, places AS scale, nullable AS is_nullable, counts AS is_identity, computed AS is_computed,
    0 AS generated_always_type, extra AS collation_name, CASE WHEN fallback IS NULL THEN 0 ELSE 1 END AS default_object_id
  FROM standin.columns;
CREATE VIEW sys.check_constraints AS
  SELECT c.id AS parent_object_id, c.place AS parent_column_id, k.check_clause AS definition
  FROM standin.checks k JOIN standin.columns c ON c.home = k.home AND c.table_name = k.table_name AND c.name = k.column_name;
CREATE VIEW sys.indexes AS
  SELECT o.id AS object_id, index_name AS index_id, index_name AS name, index_type_name = 'PRIMARY KEY' AS is_primary_key,
    index_type_name <> 'INDEX' AS is_unique, FALSE AS has_filter, NULL AS filter_definition, 0 AS is_disabled, 0 AS is_hypothetical
  FROM standin.objects o JOIN INFORMATION_SCHEMA.indexes ON table_schema = o.home AND table_name = o.name;
CREATE VIEW sys.index_columns AS
  SELECT o.id AS object_id, index_name AS index_id, column_name AS column_id, ordinal_position AS key_ordinal
  FROM standin.objects o JOIN INFORMATION_SCHEMA.index_columns ON table_schema = o.home AND table_name = o.name;
CREATE VIEW sys.foreign_keys AS
  SELECT constraint_name AS object_id, constraint_name AS name, 0 AS is_disabled,
    REPLACE(delete_rule, ' ', '_') AS delete_referential_action_desc, REPLACE(update_rule, ' ', '_') AS update_referential_action_desc
  FROM INFORMATION_SCHEMA.referential_constraints;
CREATE VIEW sys.foreign_key_columns AS
  SELECT r.constraint_name AS constraint_object_id, c.ordinal_position AS constraint_column_id, co.id AS parent_object_id,
    c.column_name AS parent_column_id, po.id AS referenced_object_id, p.column_name AS referenced_column_id
  FROM INFORMATION_SCHEMA.referential_constraints r
  JOIN INFORMATION_SCHEMA.key_column_usage c ON c.constraint_name = r.constraint_name
  JOIN INFORMATION_SCHEMA.key_column_usage p ON p.constraint_name = r.unique_constraint_name AND p.ordinal_position = c.position_in_unique_constraint
  JOIN standin.objects co ON co.home = c.table_schema AND co.name = c.table_name
  JOIN standin.objects po ON po.home = p.table_schema AND po.name = p.table_name;
CREATE VIEW sys.partitions AS
  SELECT o.id AS object_id, 1 AS index_id, row_count_estimate AS "rows"
  FROM standin.objects o JOIN INFORMATION_SCHEMA.tables ON table_schema = o.home AND table_name = o.name;
