/** The YAML configuration file: reading, checking, and telling what a reload may change. */
@NullMarked
package dev.ktrail.daemon.config;

import org.jspecify.annotations.NullMarked;
