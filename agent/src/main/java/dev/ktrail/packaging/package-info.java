/** Programs that the build runs to make the distribution and its packages. */
@NullMarked
package dev.ktrail.packaging;

import org.jspecify.annotations.NullMarked;
