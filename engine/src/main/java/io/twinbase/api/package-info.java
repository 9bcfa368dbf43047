/**
 * The library API, with which an application runs a sync in its own process. Start at {@link
 * io.twinbase.api.Sync}. An application that resolves conflicts in code also implements {@link
 * io.twinbase.api.Merger}.
 */
package io.twinbase.api;
