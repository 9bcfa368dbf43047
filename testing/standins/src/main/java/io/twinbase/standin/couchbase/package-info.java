/**
 * A fake Couchbase server for tests. It builds on CouchbaseMock, and adds collections, DCP streams,
 * durability and a few SQL++ queries. Read {@link
 * io.twinbase.standin.couchbase.FakeCouchbaseServer} first.
 */
package io.twinbase.standin.couchbase;
