/** What is attached where, and by whom: immutable values, and the table that holds them. */
@NullMarked
package dev.ktrail.model.hooks.state;

import org.jspecify.annotations.NullMarked;
