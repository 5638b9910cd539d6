/** The commands that read a recording, and their options. */
@NullMarked
package dev.ktrail.cli.read;

import org.jspecify.annotations.NullMarked;
