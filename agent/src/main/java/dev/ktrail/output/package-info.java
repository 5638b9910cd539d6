/** What every printer shares: the byte buffer, JSON lines, times, escaping and gaps. */
@NullMarked
package dev.ktrail.output;

import org.jspecify.annotations.NullMarked;
