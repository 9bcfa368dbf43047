/**
 * Holds the code that is installed in HBase's region servers to capture changes. Its only class,
 * {@link io.twinbase.hbase.endpoint.ChangeEndpoint}, writes the log that the HBase connector reads.
 */
package io.twinbase.hbase.endpoint;
