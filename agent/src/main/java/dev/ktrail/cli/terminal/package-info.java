/** What every command shares at its end: the standard streams, the exit statuses and the version. */
@NullMarked
package dev.ktrail.cli.terminal;

import org.jspecify.annotations.NullMarked;
