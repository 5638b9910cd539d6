/** The command line: one class per command. */
@NullMarked
package dev.ktrail.cli;

import org.jspecify.annotations.NullMarked;
