/**
 * Connects to MySQL and MariaDB. Read {@code MysqlStore} first. By default, changes are captured
 * from the binlog: {@code BinlogFeed} connects as a replica, and {@code BinlogToFeedEventConverter}
 * turns binlog events into feed events. Triggers and polling are the alternatives for a server
 * whose binlog cannot be used.
 */
package io.twinbase.mysql;
