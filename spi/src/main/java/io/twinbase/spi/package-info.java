/**
 * Defines the interfaces that a connector implements, and the helpers that connectors share. Read
 * {@link io.twinbase.spi.Store} first. A {@link io.twinbase.spi.Connector} opens a {@link
 * io.twinbase.spi.TableStore} or a {@link io.twinbase.spi.DocumentStore}, which reports its changes
 * through a {@link io.twinbase.spi.ChangeFeed}. Most optional capabilities are separate interfaces
 * that a store may also implement.
 */
package io.twinbase.spi;
