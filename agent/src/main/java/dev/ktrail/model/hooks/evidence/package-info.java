/** What the kernel said: its records and lists parsed, and the loadings that can name a maker. */
@NullMarked
package dev.ktrail.model.hooks.evidence;

import org.jspecify.annotations.NullMarked;
