/**
 * The connector for GT.M, which presents the nodes of M globals as tables through configured views.
 * It reads and writes through an M process that runs Twinbase's agent routine, and captures changes
 * with triggers that fill a log global. Read {@code GtmStore} first, and then {@code GtmTableView}.
 */
package io.twinbase.gtm;
