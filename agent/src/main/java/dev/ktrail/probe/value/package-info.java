/** Where the values that a probe records are, and what the kernel must be told in order to fetch and test them. */
@NullMarked
package dev.ktrail.probe.value;

import org.jspecify.annotations.NullMarked;
