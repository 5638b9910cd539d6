/** The stored form of a batch: header, checksum and codecs, and how to find frames in a damaged file. */
@NullMarked
package dev.ktrail.journal.frame;

import org.jspecify.annotations.NullMarked;
