/**
 * Connects to MongoDB. Read {@code MongoStore} first. {@code ChangeStreamFeed} captures changes
 * from a change stream, and {@code MongoWriteTransaction} commits each batch together with its
 * receipt.
 */
package io.twinbase.mongodb;
