/** The record command: its options, console, signals and reload. */
@NullMarked
package dev.ktrail.cli.record;

import org.jspecify.annotations.NullMarked;
