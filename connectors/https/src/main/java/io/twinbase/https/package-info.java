/**
 * The connector through which an offline client syncs with a Twinbase server over HTTPS. It
 * presents the server's published tables as a document store. Read {@code HttpsStore} first.
 */
package io.twinbase.https;
