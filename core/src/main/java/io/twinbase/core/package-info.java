/**
 * Holds the basic types that every Twinbase module shares. {@link io.twinbase.core.Problem} is the
 * error that users see, with its cause and its fix, and is the class to read first. The subpackages
 * hold the data model and the merge rules, and do no I/O.
 */
package io.twinbase.core;
