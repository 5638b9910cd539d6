/** The options and notations that commands of every kind share. */
@NullMarked
package dev.ktrail.cli.options;

import org.jspecify.annotations.NullMarked;
