/**
 * Proposes mappings for the {@code init} command, from table definitions and samples of existing
 * documents. It follows the conventions of ORMs such as Django, Rails, Prisma and Mongoose. Read
 * {@link io.twinbase.config.proposal.TableMappingProposer} first.
 */
package io.twinbase.config.proposal;
