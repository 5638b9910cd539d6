/** Which processes a recording covers, and who they are. */
@NullMarked
package dev.ktrail.capture.process;

import org.jspecify.annotations.NullMarked;
