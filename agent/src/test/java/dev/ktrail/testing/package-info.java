/** What tests share: running the built program and other tools, and waiting on conditions. */
@NullMarked
package dev.ktrail.testing;

import org.jspecify.annotations.NullMarked;
