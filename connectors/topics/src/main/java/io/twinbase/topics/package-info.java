/**
 * Reads a store's changes from Kafka topics that Debezium or GoldenGate fills. Only the keys of
 * changed rows are taken from the messages, and the rows are then read from the store. Read {@code
 * KafkaTopicChangeFeed} first.
 */
package io.twinbase.topics;
