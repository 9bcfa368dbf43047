/**
 * The JDBC driver through which applications connect to the gateway. It wraps Avatica's remote
 * driver in proxies that add the features that Avatica lacks. Read {@link
 * io.twinbase.driver.Driver} first.
 */
package io.twinbase.driver;
