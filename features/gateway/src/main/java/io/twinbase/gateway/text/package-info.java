/**
 * Splits a statement into tokens, and finds its kind and its tables without parsing it fully. Read
 * {@link io.twinbase.gateway.text.TokenizedStatement} first.
 */
package io.twinbase.gateway.text;
