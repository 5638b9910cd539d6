/** The command line: one class per command, which parses and prints. */
@NullMarked
package dev.ktrail.cli;

import org.jspecify.annotations.NullMarked;
