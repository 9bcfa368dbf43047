/**
 * Performs change data capture: it turns the events of the stores' change feeds into dirty keys,
 * and saves the feeds' positions. Read {@link io.twinbase.kernel.capture.ChangeCapture} first, and
 * then its implementation {@code FeedCapture}. {@code FeedSelfTestMonitor} tests that a feed still
 * works, and {@code MissedChangeDetector} starts a repair when a feed has missed a change.
 */
package io.twinbase.kernel.capture;
