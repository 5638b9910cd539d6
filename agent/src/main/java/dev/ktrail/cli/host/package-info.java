/** The commands that examine this machine. */
@NullMarked
package dev.ktrail.cli.host;

import org.jspecify.annotations.NullMarked;
