/** One self-contained HTML page about a recording. */
@NullMarked
package dev.ktrail.output.report;

import org.jspecify.annotations.NullMarked;
