CREATE SCHEMA _twinbase_test;
CREATE TABLE _twinbase_test.actions (
    id bigint NOT NULL,
    action json NOT NULL
);
CREATE SEQUENCE _twinbase_test.actions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.actions_id_seq OWNED BY _twinbase_test.actions.id;
CREATE TABLE _twinbase_test.aliases (
    scope text NOT NULL COLLATE pg_catalog."C",
    record bytea NOT NULL,
    "row" bytea NOT NULL
);
CREATE TABLE _twinbase_test.backlog (
    id bigint NOT NULL,
    lane bigint NOT NULL,
    since bigint NOT NULL,
    size bigint NOT NULL,
    items bytea NOT NULL
);
CREATE SEQUENCE _twinbase_test.backlog_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.backlog_id_seq OWNED BY _twinbase_test.backlog.id;
CREATE SEQUENCE _twinbase_test.barriers
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE _twinbase_test.conflicts (
    id bigint NOT NULL,
    mapping bigint NOT NULL,
    key bytea NOT NULL,
    label text NOT NULL COLLATE pg_catalog."C",
    open boolean NOT NULL,
    found_at bigint NOT NULL,
    detail bytea NOT NULL,
    first_store text NOT NULL COLLATE pg_catalog."C",
    second_store text NOT NULL COLLATE pg_catalog."C",
    changed_at bigint NOT NULL
);
CREATE SEQUENCE _twinbase_test.conflicts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.conflicts_id_seq OWNED BY _twinbase_test.conflicts.id;
CREATE TABLE _twinbase_test.departures (
    lane integer NOT NULL,
    part integer NOT NULL,
    record bytea NOT NULL,
    tbl text NOT NULL,
    "row" bytea NOT NULL
);
CREATE TABLE _twinbase_test.fingerprints (
    journal bigint NOT NULL,
    key bytea NOT NULL,
    elements bytea NOT NULL
);
CREATE TABLE _twinbase_test.flaws (
    lane bigint NOT NULL,
    key bytea NOT NULL,
    field text NOT NULL COLLATE pg_catalog."C",
    raw text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    blank boolean NOT NULL,
    since bigint NOT NULL
);
CREATE TABLE _twinbase_test.headers (
    number bigint NOT NULL,
    names bytea NOT NULL
);
CREATE SEQUENCE _twinbase_test.headers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.headers_number_seq OWNED BY _twinbase_test.headers.number;
CREATE TABLE _twinbase_test.journal (
    id bigint NOT NULL,
    lines bytea NOT NULL
);
CREATE SEQUENCE _twinbase_test.journal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.journal_id_seq OWNED BY _twinbase_test.journal.id;
CREATE TABLE _twinbase_test.journals (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    mapping text NOT NULL COLLATE pg_catalog."C",
    store text NOT NULL COLLATE pg_catalog."C",
    tbl text NOT NULL COLLATE pg_catalog."C",
    form text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    started boolean DEFAULT false NOT NULL,
    breach text COLLATE pg_catalog."C",
    again boolean DEFAULT false NOT NULL,
    seq bigint DEFAULT 0 NOT NULL,
    intended_through bigint,
    intended_seq bigint,
    pass_since bigint,
    pass_in_store boolean,
    pass_last bytea
);
CREATE SEQUENCE _twinbase_test.journals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.journals_id_seq OWNED BY _twinbase_test.journals.id;
CREATE TABLE _twinbase_test.leases (
    part integer NOT NULL,
    holder text,
    renewed timestamp with time zone,
    through bigint DEFAULT 0 NOT NULL,
    held_up integer[]
);
CREATE TABLE _twinbase_test.ledger (
    format integer NOT NULL,
    partitions integer NOT NULL,
    most_partitions integer NOT NULL,
    era bigint NOT NULL
);
CREATE TABLE _twinbase_test.links (
    lane bigint NOT NULL,
    tbl text NOT NULL COLLATE pg_catalog."C",
    "row" bytea NOT NULL,
    cascades boolean NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE _twinbase_test.long_keys (
    digest bytea NOT NULL,
    whole bytea NOT NULL
);
CREATE TABLE _twinbase_test.lost_rows (
    id bigint NOT NULL,
    store text NOT NULL,
    tbl text NOT NULL,
    "row" bytea NOT NULL
);
CREATE SEQUENCE _twinbase_test.lost_rows_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.lost_rows_id_seq OWNED BY _twinbase_test.lost_rows.id;
CREATE TABLE _twinbase_test.mappings (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    layout bytea NOT NULL,
    task text NOT NULL COLLATE pg_catalog."C",
    paused text COLLATE pg_catalog."C",
    cause text COLLATE pg_catalog."C",
    lost text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE _twinbase_test.mappings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.mappings_id_seq OWNED BY _twinbase_test.mappings.id;
CREATE TABLE _twinbase_test.marks (
    lane bigint NOT NULL,
    key bytea NOT NULL,
    state bigint DEFAULT 0 NOT NULL,
    since bigint NOT NULL,
    edited_at bigint NOT NULL,
    deleted_at bigint NOT NULL,
    reason text COLLATE pg_catalog."C"
);
CREATE TABLE _twinbase_test.notes (
    name text NOT NULL COLLATE pg_catalog."C",
    note text NOT NULL
);
CREATE TABLE _twinbase_test.outbox (
    lane bigint NOT NULL,
    key bytea NOT NULL,
    state bigint DEFAULT 0 NOT NULL,
    phase text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    due bigint NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    parked boolean DEFAULT false NOT NULL,
    reason text COLLATE pg_catalog."C",
    awaits bytea
);
CREATE TABLE _twinbase_test.records (
    mapping bigint NOT NULL,
    key bytea NOT NULL,
    entry bytea NOT NULL
);
CREATE TABLE _twinbase_test.scans (
    lane bigint NOT NULL,
    in_store boolean NOT NULL,
    last bytea,
    done bigint NOT NULL,
    total bigint NOT NULL,
    since bigint NOT NULL,
    stage text NOT NULL COLLATE pg_catalog."C",
    keys_only boolean NOT NULL
);
CREATE TABLE _twinbase_test.spool (
    id bigint NOT NULL,
    journal bigint NOT NULL,
    sealed boolean NOT NULL,
    since bigint NOT NULL,
    size bigint NOT NULL,
    items bytea NOT NULL
);
CREATE SEQUENCE _twinbase_test.spool_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.spool_id_seq OWNED BY _twinbase_test.spool.id;
CREATE TABLE _twinbase_test.stores (
    name text NOT NULL COLLATE pg_catalog."C",
    "position" text COLLATE pg_catalog."C",
    landed bigint,
    intended bigint
);
CREATE TABLE _twinbase_test.switches (
    mapping text NOT NULL COLLATE pg_catalog."C",
    tbl text NOT NULL COLLATE pg_catalog."C",
    terms text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL
);
CREATE TABLE _twinbase_test.tallies (
    mapping bigint NOT NULL,
    records bigint NOT NULL
);
CREATE TABLE _twinbase_test.untried (
    id bigint NOT NULL,
    lane bigint NOT NULL,
    since bigint NOT NULL,
    size bigint NOT NULL,
    items bytea NOT NULL
);
CREATE SEQUENCE _twinbase_test.untried_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE _twinbase_test.untried_id_seq OWNED BY _twinbase_test.untried.id;
ALTER TABLE ONLY _twinbase_test.actions ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.actions_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.backlog ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.backlog_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.conflicts ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.conflicts_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.headers ALTER COLUMN number SET DEFAULT nextval('_twinbase_test.headers_number_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.journal ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.journal_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.journals ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.journals_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.lost_rows ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.lost_rows_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.mappings ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.mappings_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.spool ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.spool_id_seq'::regclass);
ALTER TABLE ONLY _twinbase_test.untried ALTER COLUMN id SET DEFAULT nextval('_twinbase_test.untried_id_seq'::regclass);
INSERT INTO _twinbase_test.conflicts VALUES (1, 1, '\x02028000000000000002', 'name', true, 1798778047292278, '\x0000086e616d650004000002086e616d650e1462726f776e207269636500f8b2b9b30d80bbeff70604000002086e616d650e1277696c64207269636500f8b2b9b30daafbbb8b07', 'shop', 'docs', 1798778047292278);
INSERT INTO _twinbase_test.headers VALUES (1, '\x04086e616d650a73746f636b770be9a1');
INSERT INTO _twinbase_test.journal VALUES (6, '\x00527d5351');
INSERT INTO _twinbase_test.leases VALUES (-1, NULL, '2027-01-01 05:34:53.455244+01', 0, NULL);
INSERT INTO _twinbase_test.ledger VALUES (3, 0, 0, 0);
INSERT INTO _twinbase_test.mappings VALUES (1, 'items', '\x020469645473686f702e6974656d7320646f63732e6974656d73204649525354205b69645d206e756c6c2020207b7d0006086e616d650c5b6e616d655d0a73746f636b0e5b73746f636b5d046964085b69645d06086e616d650c4e6f6e655b5d0a73746f636b0c4e6f6e655b5d0469640c4e6f6e655b5d0002106974656d732e69640a57686f6c659a02436861726163746572735b6c656e6774683d323134373438333634375d57686f6c655b6d696e3d2d393232333337323033363835343737353830382c206d61783d393232333337323033363835343737353830375d57686f6c655b6d696e3d2d393232333337323033363835343737353830382c206d61783d393232333337323033363835343737353830375d96017b6265747765656e3a205b73686f702e6974656d732c20646f63732e6974656d735d2c20636f6e666c696374733a206d616e75616c2c206d657267653a207b73746f636b3a2073756d7d7d00', 'FOLLOW', NULL, NULL, '');
INSERT INTO _twinbase_test.records VALUES (1, '\x02028000000000000001', '\x0400020e067465610814000000f8b2b9b30df698fb5c0000f8b2b9b30dc6e0b2fe01000000000000304cc59e');
INSERT INTO _twinbase_test.records VALUES (1, '\x02028000000000000002', '\x0400020e1462726f776e20726963650828000400020e1277696c64207269636508280000feb2b9b30dbe8182b8010000feb2b9b30df2d5fe880200000200086e616d65f8b2b9b30d80bbeff706f8b2b9b30daafbbb8b07000000e19465f8');
INSERT INTO _twinbase_test.records VALUES (1, '\x0202800000000000012c', '\x0400020e0873616c74083c000000f8b2b9b30df698fb5c0000f8b2b9b30dcefc9a85020000000000000a2e30e4');
INSERT INTO _twinbase_test.stores VALUES ('shop', '2 6', 2, 0);
INSERT INTO _twinbase_test.stores VALUES ('docs', 'watching/items', 2, 0);
INSERT INTO _twinbase_test.tallies VALUES (1, 3);
SELECT pg_catalog.setval('_twinbase_test.actions_id_seq', 1, false);
SELECT pg_catalog.setval('_twinbase_test.backlog_id_seq', 1, false);
SELECT pg_catalog.setval('_twinbase_test.barriers', 1, false);
SELECT pg_catalog.setval('_twinbase_test.conflicts_id_seq', 1, true);
SELECT pg_catalog.setval('_twinbase_test.headers_number_seq', 1, true);
SELECT pg_catalog.setval('_twinbase_test.journal_id_seq', 6, true);
SELECT pg_catalog.setval('_twinbase_test.journals_id_seq', 1, false);
SELECT pg_catalog.setval('_twinbase_test.lost_rows_id_seq', 1, false);
SELECT pg_catalog.setval('_twinbase_test.mappings_id_seq', 1, true);
SELECT pg_catalog.setval('_twinbase_test.spool_id_seq', 1, false);
SELECT pg_catalog.setval('_twinbase_test.untried_id_seq', 1, false);
ALTER TABLE ONLY _twinbase_test.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.aliases
    ADD CONSTRAINT aliases_pkey PRIMARY KEY (scope, record);
ALTER TABLE ONLY _twinbase_test.backlog
    ADD CONSTRAINT backlog_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.conflicts
    ADD CONSTRAINT conflicts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.fingerprints
    ADD CONSTRAINT fingerprints_pkey PRIMARY KEY (journal, key);
ALTER TABLE ONLY _twinbase_test.flaws
    ADD CONSTRAINT flaws_pkey PRIMARY KEY (lane, key, field);
ALTER TABLE ONLY _twinbase_test.headers
    ADD CONSTRAINT headers_pkey PRIMARY KEY (number);
ALTER TABLE ONLY _twinbase_test.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.journals
    ADD CONSTRAINT journals_name_key UNIQUE (name);
ALTER TABLE ONLY _twinbase_test.journals
    ADD CONSTRAINT journals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (part);
ALTER TABLE ONLY _twinbase_test.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (lane, tbl, "row", cascades, record);
ALTER TABLE ONLY _twinbase_test.long_keys
    ADD CONSTRAINT long_keys_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY _twinbase_test.lost_rows
    ADD CONSTRAINT lost_rows_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.mappings
    ADD CONSTRAINT mappings_name_key UNIQUE (name);
ALTER TABLE ONLY _twinbase_test.mappings
    ADD CONSTRAINT mappings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (lane, key);
ALTER TABLE ONLY _twinbase_test.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY _twinbase_test.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (lane, key);
ALTER TABLE ONLY _twinbase_test.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (mapping, key);
ALTER TABLE ONLY _twinbase_test.scans
    ADD CONSTRAINT scans_pkey PRIMARY KEY (lane);
ALTER TABLE ONLY _twinbase_test.spool
    ADD CONSTRAINT spool_pkey PRIMARY KEY (id);
ALTER TABLE ONLY _twinbase_test.stores
    ADD CONSTRAINT stores_pkey PRIMARY KEY (name);
ALTER TABLE ONLY _twinbase_test.switches
    ADD CONSTRAINT switches_pkey PRIMARY KEY (mapping);
ALTER TABLE ONLY _twinbase_test.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (mapping);
ALTER TABLE ONLY _twinbase_test.untried
    ADD CONSTRAINT untried_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX aliases_by_row ON _twinbase_test.aliases USING btree (scope, "row");
CREATE INDEX backlog_in_order ON _twinbase_test.backlog USING btree (lane, since);
CREATE INDEX departures_lane_part_idx ON _twinbase_test.departures USING btree (lane, part);
CREATE INDEX links_by_record ON _twinbase_test.links USING btree (lane, record);
CREATE INDEX marks_in_order ON _twinbase_test.marks USING btree (lane, state, since);
CREATE INDEX open_conflicts ON _twinbase_test.conflicts USING btree (mapping, key) WHERE open;
CREATE INDEX outbox_in_order ON _twinbase_test.outbox USING btree (lane, state, phase, since);
CREATE INDEX outbox_waiting ON _twinbase_test.outbox USING btree (lane, awaits) WHERE (awaits IS NOT NULL);
CREATE INDEX settled_conflicts ON _twinbase_test.conflicts USING btree (changed_at) WHERE (NOT open);
CREATE INDEX spool_in_order ON _twinbase_test.spool USING btree (journal, sealed, id);
