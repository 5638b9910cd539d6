/** What a probe resolves to, and the rules of choice that kernel and user probes share. */
@NullMarked
package dev.ktrail.probe.site;

import org.jspecify.annotations.NullMarked;
