/** What a recording knows besides ring records. Type and component names here are the stored format. */
@NullMarked
package dev.ktrail.format.fact;

import org.jspecify.annotations.NullMarked;
