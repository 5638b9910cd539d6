/** Tests of the launcher, the distribution and the packages. */
@NullMarked
package dev.ktrail.packaging;

import org.jspecify.annotations.NullMarked;
